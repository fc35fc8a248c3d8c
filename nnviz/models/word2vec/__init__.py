"""Word vectors, learnt by skip-gram or CBOW with negative sampling or the full softmax."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.word2vec.presenter import Word2VecPresenter
from nnviz.models.word2vec.rule import Word2Vec
from nnviz.models.word2vec.settings import SETTINGS, suggest
from nnviz.models.word2vec.why import derive
from nnviz.parts.checks.rate import divergence

KIND = Kind(
    title=Phrase("Word vectors (word2vec)"),
    summary=Phrase("Gives each word a vector, so that words which keep the same company lie close together."),
    model=Word2Vec,
    problem=HandProblem(
        text="we brew tea daily",
        sizes=("dimensions", "window"),
        settings={"dimensions": 2, "window": 1, "output": "softmax", "schedule": 0},
        givens=("first_centre", "learning_rate", "draws"),
        choices=("method", "output"),
        unit_names=lambda model: model.corpus.words,
        after_output=(),
    ),
    presenter=Word2VecPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=("kingdom", "sentences", "alice"),
    charts=(Chart.of("loss", Phrase("Error"), readout=Phrase("Error"), better="low"),),
    needs=Needs(tasks=("unlabelled",), scale="none", held_out=False, text=True),
    suggest=suggest,
    stage="example",
    step_name=Phrase("Passage"),
    checks=(divergence,),
)
