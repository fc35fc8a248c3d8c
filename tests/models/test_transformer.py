"""The Transformer against PyTorch, finite differences and a hand calculation, and on users' texts and prompts."""

from pathlib import Path

import numpy as np
import pytest

import nnviz
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.core.scene import Label
from nnviz.course.lessons import course
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.transformer import layers, rule
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal
from tests.models.cases import Case, torch_numbers

SMALL = {"width": 4, "feed_forward": 4, "batch_size": 3, "precision": "double", "steps": (1,)}
CASES = {
    "two blocks": SMALL
    | {"data.name": "sort", "data.size": 2, "data.noise": 0.5}
    | {"blocks": 2, "heads": 2, "positions": "sinusoidal", "optimiser": "sgd"},
    "running text": SMALL
    | {"data.inputs": "山上有水，水上有山。", "context": 3, "heads": 1, "attention_width": 3}
    | {"mask": False, "scaled": False, "positions": "none"},
    "typed vectors": {
        "data.inputs": [[1, 0, 2, 1], [0, 1, 1, 0], [1, 1, 0, -1]],
        "heads": 2,
        "mask": True,
        "steps": (0,),
    },
}


def phases_of(run):
    return {type(phase): phase for phase in run.model.step(0)}


def gradients(run):
    *_, update = run.model.step(0)
    return run.model.views(-update.descent)


def test_both_passes_agree_with_torchs_own_blocks():
    theirs = torch_numbers("transformer")
    settings = {"width": 4, "heads": 2, "blocks": 2, "feed_forward": 6, "precision": "double"}
    data = {"inputs": theirs["lines"], "shuffle": False}
    experiment = Experiment("transformer", data, settings, parameters=theirs["parameters"])
    phases, ours = phases_of(Run(experiment)), gradients(Run(experiment))
    np.testing.assert_allclose(phases[rule.NextToken].y_hat.reshape(3, 5, 5), theirs["outputs"], atol=1e-12)
    assert phases[rule.Loss].loss == pytest.approx(theirs["loss"], rel=1e-12)
    assert ours.keys() == theirs["gradients"].keys()
    for name, values in ours.items():
        np.testing.assert_allclose(values, theirs["gradients"][name], atol=1e-12, err_msg=name)


@pytest.mark.parametrize("label", ["two blocks", "running text"])
def test_every_gradient_is_a_finite_difference(label):
    run = Case("transformer", CASES[label] | {"learning_rate": 0}).run()
    first, *_, update = run.model.step(0)
    rows, weights = run.data.train.take(first.rows), run.model.weights
    for place in range(len(weights)):
        losses = []
        for nudge in (1e-6, -2e-6):
            weights[place] += nudge
            losses.append(run.model.score(rows)["loss"])
        weights[place] += 1e-6
        assert (losses[0] - losses[1]) / 2e-6 == pytest.approx(-update.descent[place], abs=1e-7)


def test_the_hand_exercise_has_the_numbers_of_its_comment_and_its_lesson_page():
    example = experiment_file.read(Path(__file__).parents[2] / "docs/examples/problems/attention.toml")
    assert course()["transformer"].pages[1].experiment.parameters == example.parameters
    phases = phases_of(Run(example))
    # q₃ = (1, 1), and the keys are (1, 1), (0, 2) and (1, 3).
    np.testing.assert_allclose(phases[layers.Score].s[0, 0, 2], np.array([2, 2, 4]) / np.sqrt(2))
    np.testing.assert_allclose(phases[layers.Attend].a[0, 0, 2], [0.1636, 0.1636, 0.6728], atol=5e-5)
    np.testing.assert_allclose(phases[layers.Mix].h[2], [1.6728, 2.5093], atol=5e-5)


def test_only_the_mask_hides_later_tokens():
    for mask in (True, False):
        model = Run(Experiment("transformer", settings={"mask": mask, "blocks": 2})).model
        one, other = (model.logits(np.array([[1, 2, 3, last]]), model.w)[:3] for last in (4, 5))
        assert np.allclose(one, other) == mask


def test_without_positions_one_block_cannot_tell_the_order_of_a_prompt():
    for positions in ("none", "learnt", "sinusoidal"):
        model = Run(Experiment("transformer", settings={"positions": positions})).model
        one, other = model.predict(np.array([model.read_prompt(prompt)[0] for prompt in ("abc", "cba")]))
        assert np.allclose(one, other) == (positions == "none")


@pytest.fixture(scope="module")
def reverser():
    return internal.train("transformer", epochs=4)


def test_it_reverses_unseen_prompts_and_the_accuracy_counts_what_it_writes(reverser):
    prompts, seen = (["".join(reverser.data.words[k] for k in row[:5]) for row in rows.inputs] for rows in
                     (reverser.data.test, reverser.data.train))  # fmt: skip
    assert not set(prompts) & set(seen)
    for run in (internal.train("transformer", epochs=1), reverser):
        right = [
            answer == prompt[::-1] for prompt, answer in zip(prompts[:100], run.predict(prompts[:100]), strict=True)
        ]
        assert np.mean(right) == run.model.score(run.data.test.take(slice(100)))["accuracy"]
    assert all(right)


def test_an_odd_prompt_gets_a_note(reverser):
    found = reverser.prediction(["badge→", "ab", "ba?dge", "a" * 30])
    assert found.main()[[0, 2, 3]].tolist() == ["egdab", "egdab", ""]
    assert [note.split()[1] for note in found.notes] == ["2:", "3:", "4:"]
    with pytest.raises(UserError, match="no prompt"):
        reverser.predict(" ")


def test_the_prompt_panel_writes_the_answer_and_attends_to_the_letter_that_it_copies(reverser):
    scene = frame_of(Cursor(reverser), View(panels=("prompt",), options={"prompt": "badge"})).panels["prompt"]
    boxes = sorted((item for item in scene.items if isinstance(item, Label) and item.press), key=lambda box: box.point)
    assert "".join(box.text for box in boxes) == "egdab¶"
    written = list(reverser.model.write(reverser.model.read_prompt("badge")[0]))
    assert [each.attention.mean((0, 1)).argmax() for each in written[:5]] == [4, 3, 2, 1, 0]


def test_a_chinese_file_is_learnt_by_characters_saved_and_continued(tmp_path):
    text = "小猫在河边钓鱼。\n小狗在山上跑步。\n小鸟在树上唱歌。"
    (tmp_path / "文.txt").write_text(text, "gbk", newline="\r\n")
    nnviz.train("transformer", tmp_path / "文.txt", epochs=150, context=8, continuation=5).save(tmp_path / "a.nnviz")
    (tmp_path / "文.txt").unlink()
    assert nnviz.load(tmp_path / "a.nnviz").predict(["小猫在", "小狗在"]).tolist() == ["河边钓鱼。", "山上跑步。"]


def test_lines_with_one_separator_are_prompts_and_only_their_answers_are_scored():
    data = Run(Experiment("transformer", {"inputs": "1+1 = 2\n\n5+7=12"})).data
    assert ["".join(data.words[k] for k in row if k >= 0) for row in data.train.targets] == ["2\n", "12\n"]


@pytest.mark.parametrize(
    ("data", "settings", "reason"),
    [
        ({"inputs": "a" * 100 + "→" + "b" * 100}, {}, "characters in one sequence"),
        ({"inputs": "ab" * 500_001}, {}, "characters in a text"),
        ({"inputs": "".join(map(chr, range(0x4E00, 0x4E00 + 10_001)))}, {}, "different characters"),
        ({"inputs": [[1]] * 129}, {}, "vectors in one sequence"),
        ({"inputs": "a"}, {}, "at least two characters"),
        ({"name": "iris"}, {}, "by characters"),
        ({}, {"width": 1024, "blocks": 2, "feed_forward": 4096}, "parameters"),
        ({}, {"batch_size": 4096, "feed_forward": 4096}, "in one batch"),
        ({}, {"heads": 3}, "shared equally"),
    ],
)
def test_what_is_too_large_or_does_not_fit_is_refused_by_name(data, settings, reason):
    with pytest.raises(UserError, match=reason):
        Run(Experiment("transformer", data, settings))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seeds"), [("reverse", 10), ("sort", 5)])
def test_the_defaults_get_99_percent_of_unseen_strings_on_most_seeds(name, seeds):
    scores = [internal.train("transformer", name, seed=seed).metrics["test_accuracy"] for seed in range(seeds)]
    assert np.mean(np.array(scores) >= 0.99) >= 0.8, scores


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_the_lessons_morals_hold_on_other_seeds(seed):
    first, _, _, unplaced, table = (page.experiment for page in course()["transformer"].pages)

    def trained(experiment):
        run = Run(experiment.with_settings({"seed": seed}))
        run.advance(run.final_step)
        return run

    assert trained(first).metrics["test_accuracy"] >= 0.99 > 0.05 > trained(unplaced).metrics["test_accuracy"]
    assert trained(table).predict("六七四十二，七七")[0].startswith("四十九")
