"""A small Transformer that reads characters, and its attention alone on typed vectors."""

from collections.abc import Mapping
from dataclasses import replace

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import ACCURACY, ERROR, Kind
from nnviz.core.settings import EPOCHS, LEARNING_RATE, PRECISION, TARGET_ERROR, Choice, Flag, Number, Setting, Settings
from nnviz.core.text import Phrase
from nnviz.data.characters import SEQUENCE
from nnviz.models.transformer.presenter import TransformerPresenter
from nnviz.models.transformer.rule import Transformer
from nnviz.models.transformer.why import derive
from nnviz.parts.checks.rate import divergence
from nnviz.parts.descent.settings import CONSTANTS, OPTIMISER
from nnviz.parts.tables import epochs_for


def _is_text(data: Dataset) -> bool:
    return bool(data.words)


def _is_running_text(data: Dataset) -> bool:
    return bool(data.words) and not data.separator


def _count(key: str, label: Phrase, default: int, help: Phrase, high: int, *usual: int) -> Number:
    return Number(key, label, default, help, low=1, high=high, whole=True, usual=usual)


_CONTEXT = _count(
    "context", Phrase("Context length"), 16, Phrase("How many characters of a running text it sees at once."),
    SEQUENCE.most, 4, 8, 16, 32, 64,
)  # fmt: skip
_OF_ATTENTION: tuple[Setting, ...] = (
    replace(
        _count("heads", Phrase("Heads"), 2, Phrase("Each head attends with its share of Q, K and V."), 16, 1, 2, 4),
        basic=True,
    ),
    Flag("mask", Phrase("Causal mask"), True, Phrase("A token may not attend to the tokens after it.")),
    Flag(
        "scaled", Phrase("Scaled scores"), True, Phrase("Divides each score by the square root of a key's dimension.")
    ),
    Number(
        "attention_width",
        Phrase("Columns of Q, K, V"),
        "auto",
        Phrase("The columns of Q, K and V over all the heads. Automatic is the length of a token's vector."),
        low=1,
        high=1024,
        whole=True,
        usual=(2, 8, 16, 32),
        named={"auto": Phrase("Automatic")},
    ),
)
_OF_LEARNING: tuple[Setting, ...] = (
    replace(_count("blocks", Phrase("Blocks"), 1, Phrase("How many blocks are stacked."), 2, 1, 2), basic=True),
    replace(
        _count("width", Phrase("Model width d"), 16, Phrase("The length of a token's vector."), 1024, 8, 16, 32, 64),
        basic=True,
    ),
    Choice(
        "positions",
        Phrase("Positions"),
        "learnt",
        Phrase("The vector that is added to a token to say where it stands."),
        options={"learnt": Phrase("Learnt"), "sinusoidal": Phrase("Sinusoidal"), "none": Phrase("None")},
        synonyms={"learned": "learnt"},
        basic=True,
    ),
    replace(LEARNING_RATE, default=0.005, usual=(0.001, 0.003, 0.005, 0.01, 0.03)),
    _count("feed_forward", Phrase("Feed-forward units"), 32, Phrase("Hidden units in a block."), 4096, 16, 32, 64, 128),
    _count("batch_size", Phrase("Batch size"), 32, Phrase("Sequences in one update."), 4096, 1, 8, 32, 64),
    replace(
        OPTIMISER,
        default="adam",
        basic=False,
        options={name: OPTIMISER.options[name] for name in ("sgd", "momentum", "adam")},
    ),
    *(constant for constant in CONSTANTS if constant.key in ("momentum", "beta_1", "beta_2", "epsilon")),
    PRECISION,
    TARGET_ERROR,
)
_OF_RUNNING_TEXT: tuple[Setting, ...] = (
    _CONTEXT,
    replace(
        _count(
            "continuation", Phrase("Characters to write"), 24, Phrase("How far a prompt is continued."), 500, 24, 100
        ),
        live=True,
    ),
    Number(
        "temperature",
        Phrase("Temperature T"),
        0.0,
        Phrase("The next character is drawn from softmax(z/T). At 0 it is always the likeliest. Training ignores it."),
        low=0,
        high=10,
        usual=(0, 0.5, 1),
        live=True,
    ),
)
SETTINGS = (
    *_OF_ATTENTION,
    *(replace(setting, only_for=_is_text) for setting in _OF_LEARNING),
    *(replace(setting, only_for=_is_running_text) for setting in _OF_RUNNING_TEXT),
    replace(EPOCHS, default=10, usual=(3, 10, 30, 100)),
)
_NEEDS = Needs(scale="none", held_out=False, text=True, context=_CONTEXT.default)


def suggest(data: Dataset, given: Settings) -> Settings:
    if not data.words:
        return {"heads": 1, "mask": False, "epochs": 1}
    if data.name == "reverse" and data.train.inputs.shape[1] <= 11 and (data.train.targets[:, -1] >= 0).all():
        return {}
    updates = 1500 if data.name == "times-table" else 3000
    epochs = epochs_for(updates, len(data.train), given.get("batch_size", 32), 1, updates)
    return {
        "width": 32,
        "feed_forward": 64,
        "heads": 4,
        "learning_rate": 0.003,
        "precision": "single",
        "epochs": epochs,
    }


def implied(parameters: Mapping[str, Array]) -> Settings:
    given = [parameters[name] for name in ("query_1", "key_1", "value_1") if name in parameters]
    return {"attention_width": given[0].shape[1]} if given and given[0].ndim == 2 and given[0].size else {}


KIND = Kind(
    title=Phrase("Transformer"),
    summary=Phrase("Predicts the next character, by letting each one attend to those before it."),
    model=Transformer,
    presenter=TransformerPresenter,
    why=derive,
    matrices=TransformerPresenter.matrix_equations,
    problem=HandProblem(
        rows=3,
        sizes=("attention_width", "heads"),
        inputs_name=Phrase("Model width d"),
        rows_name=Phrase("Tokens"),
        settings={"heads": 1, "mask": False},
        givens=(),
        choices=("mask", "scaled"),
        goal=Goal(OUTPUT),
    ),
    settings=SETTINGS,
    datasets=("reverse", "sort", "times-table", "alice-letters"),
    charts=(ERROR, ACCURACY),
    needs=_NEEDS,
    variant_needs=lambda settings: replace(_NEEDS, context=settings.get(_CONTEXT.key, _CONTEXT.default)),
    suggest=suggest,
    implied=implied,
    checks=(divergence,),
    stage="step",
    forward_companion="attention",
    step_name=Phrase("Batch"),
)
