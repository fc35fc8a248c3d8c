"""How each textbook writes a network. Another book's notation is one more entry in `NOTATIONS`."""

from dataclasses import dataclass

from nnviz.core.expression import Expr
from nnviz.core.markup import Index
from nnviz.core.text import Phrase


@dataclass(frozen=True)
class Letters:
    """A book's letters for one kind of layer."""

    index: str
    output: str
    net: str = ""
    delta: str = ""
    weight: str = ""  # of the links into the layer
    bias: str = ""


@dataclass(frozen=True, kw_only=True)
class Notation:
    key: str
    title: Phrase
    thresholds: bool  # a unit subtracts a threshold from its net input; otherwise the net input includes a bias
    source_first: bool  # w_ij runs from i to j; otherwise from j to i
    output_first: bool  # the squared error is written (ŷ − y)², not (y − ŷ)²
    input: Letters
    hidden: Letters
    output: Letters
    radial: str  # the output of a radial basis unit
    kernel: str  # of a support vector machine
    label: str  # a class as −1 or +1
    prediction: str  # a convolutional network's output
    target: str
    error: str
    sample: str  # the index over samples
    count: str  # the number of samples
    added_biases: tuple[str, str]  # of a Boltzmann machine's visible and hidden units, which add them in every book
    primes: bool  # the end of a Gibbs chain is v′, not v⁽ᵏ⁾
    derivatives: bool = False  # δ is ∂L/∂z, and an update subtracts η ∂L/∂W; otherwise δ is −∂E/∂net, and Δw is added
    own_bias: bool = False  # a bias has a letter of its own; otherwise it is written as the weight from input 0
    like: str = ""  # the notation whose questions and pseudocode serve where this one has no form of its own

    @property
    def sign(self) -> float:
        """What a bias is multiplied by to be shown."""
        return -1.0 if self.thresholds else 1.0

    @property
    def delta_sign(self) -> float:
        """What a rule's gradient term, which is −∂E/∂net, is multiplied by to be shown."""
        return -1.0 if self.derivatives else 1.0

    @property
    def net(self) -> str:
        """The letter for what an activation is applied to, once any threshold has come off."""
        return "net" if self.thresholds else self.output.net

    def miss(self, output: Expr, target: Expr) -> Expr:
        """Return the difference that an output's gradient term starts from."""
        return output - target if self.derivatives else target - output

    def gradient(self, terms: Expr, sign: float = 1.0) -> Expr:
        """Return ∂E/∂w, given its gradient terms times their signals. `sign` is −1 for a threshold."""
        return -terms if sign * self.delta_sign > 0 else terms

    def ends(self, source: Index, target: Index) -> tuple[Index, Index]:
        """Return a weight's indices in the order that this book writes them."""
        return (source, target) if self.source_first else (target, source)


ZHOU = Notation(
    key="zhou",
    title=Phrase("Zhou"),
    thresholds=True,
    source_first=True,
    output_first=True,
    input=Letters("i", "x"),
    hidden=Letters("h", "b", net="α", delta="e", weight="v", bias="γ"),
    output=Letters("j", "ŷ", net="β", delta="g", weight="w", bias="θ"),
    radial="ρ",
    kernel="κ",
    label="y",
    prediction="ŷ",
    target="y",
    error="E",
    sample="k",
    count="m",
    added_biases=("θ", "θ"),
    primes=True,
    own_bias=True,
)
DUDA = Notation(
    key="duda",
    title=Phrase("Haykin / Duda"),
    thresholds=False,
    source_first=False,
    output_first=False,
    input=Letters("i", "x"),
    hidden=Letters("j", "y", net="net", delta="δ", weight="w", bias="w"),
    output=Letters("k", "z", net="net", delta="δ", weight="w", bias="w"),
    radial="φ",
    kernel="k",
    label="d",
    prediction="y",
    target="t",
    error="J",
    sample="p",
    count="n",
    added_biases=("a", "b"),
    primes=False,
)
MODERN = Notation(
    key="modern",
    title=Phrase("Modern (W, b)"),
    thresholds=False,
    source_first=False,
    output_first=True,
    input=Letters("i", "x"),
    hidden=Letters("j", "a", net="z", delta="δ", weight="W", bias="b"),
    output=Letters("k", "a", net="z", delta="δ", weight="W", bias="b"),
    radial="φ",
    kernel="K",
    label="y",
    prediction="a",
    target="y",
    error="L",
    sample="n",
    count="m",
    added_biases=("a", "b"),
    primes=False,
    derivatives=True,
    own_bias=True,
    like=DUDA.key,
)
NOTATIONS = {notation.key: notation for notation in (ZHOU, DUDA, MODERN)}
DEFAULT_NOTATION = ZHOU.key
