"""Every network on the small, awkward tables that a user might bring."""

import warnings

import pytest

from nnviz.core.errors import UserError
from nnviz.models.catalogue import CATALOGUE
from tests import internal
from tests.models.looking import frame

ROWS = [(k / 7, k * k % 11 / 3) for k in range(12)]
TABLES = {
    "classes": ["a,b,kind", *(f"{a},{b},{'no' if a < 0.8 else 'yes'}" for a, b in ROWS)],
    "three classes": ["a,b,kind", *(f"{a},{b},{'pqr'[k % 3]}" for k, (a, b) in enumerate(ROWS))],
    "numbers": ["a,b,y", *(f"{a},{b},{a - b}" for a, b in ROWS)],
    "unlabelled": ["a,b", *(f"{a},{b}" for a, b in ROWS)],
    "text and gaps": [
        "a,colour,kind",
        *(
            f"{a if k % 5 else ''},{('red', 'green', '')[k % 3]},{'pq'[k % 2] * (k != 7)}"
            for k, (a, _) in enumerate(ROWS)
        ),
    ],
    "one row": ["a,b,y", "0.5,1.5,2.5"],
    "two rows": ["a,kind", "0.5,no", "1.5,yes"],
    "one column": ["a", *(str(b) for _, b in ROWS)],
    "one class": ["a,b,kind", *(f"{a},{b},yes" for a, b in ROWS)],
    "rows alike": ["a,b,kind", *(f"1.5,0,{'pq'[k % 2]}" for k in range(12))],
}
# Every table is learnt but these, each of which is refused in these words.
LABELLED = {"one column": "has no target column", "one class": "at least two classes"}
CLASSIFIER = LABELLED | dict.fromkeys(("numbers", "unlabelled", "one row"), "learns classes, but the target")
RECURRENT = dict.fromkeys(("one row", "two rows"), "at least three values") | {"one class": "at least two classes"}
REFUSED = {
    **dict.fromkeys(("lms", "mlp", "rbf", "cascade-correlation", "dbn"), LABELLED),
    **dict.fromkeys(("perceptron", "logistic", "svm", "lvq"), CLASSIFIER),
    "bam": LABELLED,
    "madaline": CLASSIFIER | {"three classes": "tells two classes apart"},
    "mp-neuron": CLASSIFIER | {"three classes": "tells two classes apart"},
    "cnn": dict.fromkeys(TABLES, "needs images") | CLASSIFIER,
    "hopfield-tank": dict.fromkeys(("numbers", "text and gaps", "one row", "two rows", "one column"), "Cities need"),
    **dict.fromkeys(("elman", "lstm"), RECURRENT),
    "word2vec": {"one column": "No two words"},
}


@pytest.mark.parametrize("model", CATALOGUE)
def test_a_small_table_is_learnt_drawn_and_answered_unless_it_cannot_suit(model, tmp_path):
    for name, lines in TABLES.items():
        (path := tmp_path / f"{name}.csv").write_text("\n".join(lines))
        if reason := REFUSED.get(model, {}).get(name):
            with pytest.raises(UserError, match=reason):
                internal.train(model, path, epochs=1)
            continue
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            run = internal.train(model, path, epochs=1)
            answers = run.predict(path)
        assert run.step > 0 and run.stopped != "diverged", name
        assert frame(run).panels, name
        assert run.data.words or len(answers) == len(lines) - 1, name
