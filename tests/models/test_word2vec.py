import csv
import io

import numpy as np
import pytest

from nnviz.cli import main
from nnviz.core.edits import Assign
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.data.sets.kingdom import TOPICS
from nnviz.data.text import sentences, text_table
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.maths.embedding import add_rows, steady_plane, unit_rows
from nnviz.models.word2vec.rule import losses
from nnviz.session.cursor import Cursor
from tests import internal

CASES = {
    "softmax": {
        "data.inputs": ["we brew tea daily", "we brew"],
        "method": "cbow",
        "output": "softmax",
        "dimensions": 2,
        "first_centre": 3,
        "steps": (0,),
    },
    "given-draws": {
        "data.inputs": "we brew tea daily",
        "dimensions": 2,
        "negatives": 1,
        "draws": [0.1, 0.9] * 9,
        "steps": (1,),
    },
    "cbow-shared": {"method": "cbow", "sharing": 3, "dimensions": 3, "data.size": 100, "steps": (4,)},
    "thinned": {"batch_size": 1, "subsample": 0.005, "negatives": 0, "data.size": 50, "steps": (0, 1, 2, 3)},
    "book": {"data.name": "alice", "data.test_fraction": 0.1, "steps": (3,)},
}
ANALOGIES = {f"{p[0]} - {q[0]} + {q[1]}": p[1] for _, pairs in TOPICS for p in pairs for q in pairs if p != q}
TOPIC_OF = {word: topic for topic, (_, pairs) in enumerate(TOPICS) for pair in pairs for word in pair}


def on_text(text, parameters=None, data=None, **settings):
    table = text_table(sentences(text))
    return Run(Experiment("word2vec", data or {}, settings, parameters=parameters or {}, table=table))


def look(run, **view):
    return Cursor(run, 0).presenter(View(**view), None)


def pairs_of(run):
    examples, words = look(run).examples, run.model.corpus.words
    return {(words[a], words[b]) for a, b in zip(examples.sources[:, 0], examples.targets, strict=True)}


def test_one_skip_gram_step_gives_the_reference_vectors():
    outputs = [[0, 0, 0], [0.4, 0.1, -0.2], [-0.3, 0.2, 0.5], [0.2, -0.4, 0.1]]
    start = {"input_vectors": [[0.1, -0.2, 0.3]] * 4, "output_vectors": outputs}
    run = on_text("a b. c d.", start, dimensions=3, negatives=2, learning_rate=0.1, batch_size=1, draws=[0.6, 0.9])
    *_, scored, error, _ = run.model.step(0)
    assert scored.s[0] == pytest.approx([-0.04, 0.08, 0.13])
    assert error.e[0] == pytest.approx([0.509999, -0.519989, -0.532454], abs=1e-6)
    assert losses(scored.s) == pytest.approx([2.207552], abs=1e-6)
    assert run.model.inputs[0] == pytest.approx([0.125351, -0.184002, 0.258476], abs=1e-6)
    expected = [[0.4051, 0.0898, -0.1847], [-0.3052, 0.2104, 0.4844], [0.194675, -0.389351, 0.084026]]
    np.testing.assert_allclose(run.model.outputs[1:], expected, atol=1e-6)
    assert losses(run.model.outputs[1:] @ run.model.inputs[0]) == pytest.approx(2.171229, abs=1e-6)


@pytest.mark.parametrize("method", ["skip-gram", "cbow"])
@pytest.mark.parametrize(("sharing", "dimensions"), [(1, 3), (4, 2)])
def test_a_step_descends_the_gradient_that_finite_differences_find(method, sharing, dimensions):
    settings = {"method": method, "sharing": sharing, "dimensions": dimensions, "learning_rate": 1, "batch_size": 9}
    model = on_text("a b a c d. b b e a.", **settings).model
    model.vectors[...] = start = np.random.default_rng(0).normal(size=model.vectors.shape)
    window, negatives, *_ = model.step(0)

    def loss(vectors):
        total, examples = 0, window.examples
        for k, target in enumerate(examples.targets):
            h = vectors[0, examples.sources[k][examples.used[k]]].mean(0)
            total += np.log1p(np.exp(-vectors[1, target] @ h))
            total += np.log1p(np.exp(vectors[1, negatives.words[k // sharing]] @ h)).sum()
        return total

    nudges = 1e-6 * np.eye(start.size).reshape(-1, *start.shape)
    slopes = [(loss(start + nudge) - loss(start - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose((start - model.vectors).ravel(), slopes, atol=1e-6)


def test_a_window_stops_at_a_sentences_end_and_at_the_split():
    both = {("a", "b"), ("b", "c"), ("d", "e")}
    assert pairs_of(on_text("a b c. d e", window=1, batch_size=9)) == both | {pair[::-1] for pair in both}
    run = on_text("a b c a", data={"test_fraction": 0.25}, window=1, batch_size=9)
    assert pairs_of(run) == {("a", "b"), ("b", "a"), ("b", "c"), ("c", "b")}


def test_negatives_and_kept_words_follow_their_stated_chances():
    corpus, rng = on_text("a " * 8100 + "b " * 1600, subsample=0.25).model.corpus, np.random.default_rng(0)
    assert np.mean(corpus.negatives((20_000, 1), rng) == 0) == pytest.approx(27 / (27 + 8), abs=0.01)
    centres = np.unique(corpus.examples(0, 9700, rng).centres)
    assert np.sum(centres >= 8100) == 1600
    assert corpus.kept[0] == pytest.approx((0.25 * 97 / 81) ** 0.5)
    assert 0.9 * corpus.kept[0] < np.sum(centres < 8100) / 8100 < 1.03 * corpus.kept[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [3, 4])
def test_a_row_named_twice_gets_both_changes(dtype, width):
    table = np.zeros((3, width), dtype)
    add_rows(table, np.array([2, 0, 2]), np.arange(3 * width, dtype=dtype).reshape(3, width))
    assert table[:, 1].tolist() == [width + 1, 0, 2 * width + 2]


def test_the_map_does_not_jump_when_two_principal_axes_swap():
    rows = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 3)))[0]
    maps = np.array([steady_plane(rows * [2, spread, 1]) for spread in np.linspace(0.5, 2.5, 400)])
    assert np.abs(np.diff(maps, axis=0)).max() < 0.05 * np.abs(maps).max()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t STOP--me\nnow. Pi is 3.14! 'Café'", ["don't stop me now", "pi is 3.14", "café"]),
        ("one line\nanother line\n", ["one line", "another line"]),
        ("我们喜欢学\n习Python。今天天气很好！", ["我们 喜欢 学习 python", "今天天气 很 好"]),
    ],
)
def test_text_is_cut_into_sentences_and_words(text, expected):
    assert list(filter(None, map(" ".join, sentences(text)))) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_chinese_file_trains_saves_and_answers_from_the_command_line(tmp_path, capsys, encoding):
    book, saved, asked = (tmp_path / name for name in ("book.txt", "run.nnviz", "asked.txt"))
    book.write_text("老师喜欢苹果。学生喜欢苹果。汽车需要汽油。飞机需要汽油。" * 20, encoding)
    asked.write_text("老师\n恐龙\n汽车 - 老师 + 学生\n", "utf-8")
    assert main(["train", "word2vec", "--data", str(book), "--epochs", "8", "--save", str(saved)]) == 0
    book.unlink()
    capsys.readouterr()
    assert main(["predict", str(saved), str(asked)]) == 0
    printed = capsys.readouterr()
    header, teacher, unknown, analogy = csv.reader(io.StringIO(printed.out))
    assert (header[:2], teacher[:2], analogy[1]) == (["word", "nearest word"], ["老师", "学生"], "飞机")
    assert unknown[0] == "恐龙" and not any(unknown[1:]) and "恐龙" in printed.err
    run = internal.load(saved)
    assert list(map(float, teacher[4:])) == pytest.approx(run.model.inputs[run.model.corpus.words.index("老师")])


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (b"", {}, "no words"),
        (b"... !", {}, "no words"),
        (b"same same same", {}, "too short"),
        (b"one. two. three.", {}, "stand together"),
        (bytes(range(256)) * 4, {}, "plain text"),
        (b"a b", {"target": "a"}, "does not apply"),
        (b"a b", {"test_file": "other.txt"}, "test_fraction"),
    ],
)
def test_an_unusable_text_is_refused(tmp_path, content, options, complaint):
    (tmp_path / "book.txt").write_bytes(content)
    with pytest.raises(UserError, match=complaint):
        internal.train("word2vec", tmp_path / "book.txt", **options)


def test_a_table_is_refused():
    with pytest.raises(UserError, match="running text"):
        internal.train("word2vec", "iris")


def test_a_huge_rate_stops_at_the_last_finite_state():
    run = internal.train("word2vec", size=100, learning_rate=1000)
    assert run.stopped == "diverged" and "learning rate" in run.why_stopped
    assert all(np.isfinite(values).all() for values in run.parameters.values())


@pytest.mark.parametrize("dimensions", [1, 2])
def test_every_panel_draws_two_words_with_zero_vectors(dimensions):
    zeros = np.zeros((2, dimensions)).tolist()
    presenter = look(on_text("a b", {"input_vectors": zeros, "output_vectors": zeros}, dimensions=dimensions))
    for panel in presenter.panels().values():
        assert all(np.isfinite(mark.xy).all() for mark in getattr(panel.draw(), "marks", ()))


def test_a_click_on_the_map_lists_that_words_neighbours_and_a_typed_vector_counts():
    run = on_text("a b c d", dimensions=2)
    cells = look(run).panels()["vectors"].draw().cells
    run.apply(Assign(cells.parameter, (), [[1, 0], [-1, 0.1], [1, 0.1], [-1, 0]]))
    assert look(run, picks=(Pick("word", (1,)),)).panels()["nearest"].draw().rows[0] == (
        "d",
        "0.99",
    )  # 0.9975 / 1.0025, once centred


@pytest.mark.slow
@pytest.mark.parametrize("method", ["skip-gram", "cbow"])
@pytest.mark.parametrize("seed", range(3))
def test_the_made_up_text_gives_clear_groups_and_working_analogies(method, seed):
    run = internal.train("word2vec", method=method, seed=seed)
    assert np.mean(run.predict(list(ANALOGIES)) == list(ANALOGIES.values())) >= 0.95
    points = look(run).panels()["map"].draw().marks[0]
    xy, topics = points.xy[[points.labels.index(word) for word in TOPIC_OF]], np.array(list(TOPIC_OF.values()))
    apart = np.linalg.norm(xy[:, None] - xy, axis=2) + 9 * np.eye(len(xy))
    assert np.mean(topics[apart.argmin(1)] == topics) >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_book_puts_companions_side_by_side(seed):
    companions = {"march": "hare", "mock": "turtle", "rabbit": "white"}
    assert internal.train("word2vec", "alice", seed=seed).predict(list(companions)).tolist() == [*companions.values()]


@pytest.mark.slow
def test_with_no_negatives_a_groups_vectors_all_point_one_way():
    model = Run(course()["word2vec"].pages[2].experiment).train().model
    vectors = unit_rows(model.inputs[[model.corpus.words.index(word) for word in ("king", "queen", "boy")]])
    assert (vectors @ vectors.T).min() > 0.97
