"""Programs as students write them: wrong in a known way, wrong at random, or right in another style."""

import ast
import re

from nnviz.course.checking.examiner import Allowance, examine
from nnviz.course.programs.writer import write_program
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run

IMAGES = {
    "inputs": [[(7 * row + 3 * k * k + row * k) % 11 / 10 for k in range(36)] for row in range(6)],
    "targets": [["a"], ["b"], ["c"]] * 2,
    "image": [6, 6],
}
RUNS = {
    "bp": ("mlp", "watermelon-3.0a", {"hidden": [3]}),
    "square": ("mlp", "iris", {"hidden": [4, 4], "activation": "tanh", "epochs": 1}),
    "accumulated": ("mlp", "watermelon-3.0a", {"batch_size": "all"}),
    "adam": ("mlp", "wine", {"batch_size": 50, "optimiser": "adam", "activation": "relu"}),
    "perceptron": ("perceptron", "xor", {"learning_rate": 0.3, "epochs": 8}),
    "lms": ("lms", "line", {"epochs": 1}),
    "logistic": ("logistic", "watermelon-3.0a", {}),
    "rbf": ("rbf", "watermelon-3.0a", {"units": 4, "epochs": 12}),
    "competitive": ("competitive", "watermelon-4.0", {}),
    "lvq": ("lvq", "watermelon-3.0a", {}),
    "som": ("som", "watermelon-4.0", {"rows": 3, "columns": 4}),
    "hebb": ("hebb", "pavlov", {}),
    "oja": ("oja", "iris", {"epochs": 1}),
    "hopfield": ("hopfield", "two-patterns", {}),
    "rbm": ("rbm", "bars-and-stripes", {}),
    "elman": ("elman", {"name": "temporal-xor", "size": 100}, {}),
    "cnn": ("cnn", IMAGES, {"layers": "conv 2 3 same, max 2, dense 4", "precision": "double", "batch_size": 4}),
}
# A pattern in a function that takes a step, what a student writes instead, and the names that would be true of it.
SLIPS = [
    (r" - (theta|gamma)(\d*)\b", r" + \1\2", {"threshold_sign"}),
    (r" - (theta|gamma)\d*\b(\[.*?\])?", "", {"missing_threshold"}),
    (r" \+ (theta_[hv])\)", r" - \1)", {"bias_sign"}),
    (r"(delta_(theta|gamma)\d* = )-", r"\1", {"threshold_sign"}),
    (r"(\S+) \* \(1 - \1\) \* ", "", {"missing_slope"}),
    (r"\(1 - \S+ \*\* 2\) \* |\(\w+ > 0\) \* ", "", {"missing_slope"}),
    (r"\(1 - (\S+) \*\* 2\) \* ", r"\1 * (1 - \1) * ", {"wrong_slope"}),
    (r"g = y - y_hat", "g = (y - y_hat) * (1 - y_hat) * y_hat", {"extra_slope"}),
    (r"\(w @ g\)", "((w + eta * np.outer(b if 'b' in dir() else b2, g)) @ g)", {"early_update"}),
    (r"\(v2 @ e2\)", "((v2 + eta * np.outer(b1, e2)) @ e2)", {"early_update"}),
    (r"\(v2 @ e2\)", "(e2 @ v2)", {"transposed"}),
    (r"x @ v1", "v1 @ x", {"transposed"}),
    (r"np\.outer\((b|b1|b2), (g|e2)\)", r"np.outer(\2, \1)", {"transposed"}),
    (r"@ u\.T", "@ u", {"transposed"}),
    (r"(?<!\*\* 2\))\.sum\(axis=0\)(?! / m)", ".mean(axis=0)", {"mean_for_sum"}),
    (r"(\.T @ [ge]\))\n", r"\1 / len(x)\n", {"mean_for_sum"}),
    (r" / m\b", "", {"sum_for_mean"}),
    (r"\beta \* ", "", {"missing_rate"}),
    (r"\beta \* ", "2 * eta * ", {"factor_of_two"}),
    (r"y - y_hat", "y_hat - y", {"wrong_sign"}),
    (r"\(x - (w\[c\]|w)\)(?! \*\*)", r"(\1 - x)", {"wrong_sign", "always_attracts"}),
    (r"w = w \+ delta_w", "w = w - delta_w", {"wrong_sign"}),
    (r"w = w \+ delta_w", "w = delta_w", {"change_alone"}),
    (r"w = w \+ delta_w", "pass", {"not_updated"}),
    (r"= (sigmoid|tanh|relu|fire)\(", "= (", {"missing_activation"}),
    (r"argmin", "argmax", {"wrong_winner"}),
    (r"sigma\*\*2", "sigma", {"not_squared"}),
    (r" if y_hat == y else .*", "", {"always_attracts"}),
    (r"h\[:, None\] \* ", "", {"missing_neighbourhood"}),
    (r"np\.fill_diagonal.*", "pass", {"self_connection"}),
    (r"1\.0 \* \((\w) > r_\w\)", r"\1", {"not_sampled"}),
    (r" \+ later", "", {"not_through_time"}),
]
_STEPS = ("step", "store", "first_stage")
_LOOPS = """
def product(a, b):
    a, b = np.asarray(a), np.asarray(b)
    if b.ndim > 2:
        return a @ b
    total = 0.0
    for k in reversed(range(len(b))):
        total = total + np.multiply.outer(a[..., k], b[k])
    return total
"""


def written(case, folder, blank=False, **settings):
    """Return a case's run and the text of its program."""
    model, data, own = RUNS[case]
    run = Run(Experiment(model, {"name": data} if isinstance(data, str) else data, {"epochs": 3} | own | settings))
    write_program(run, folder / "mine.py", blank)
    return run, (folder / "mine.py").read_text("utf-8")


def checked(source, run, folder):
    return examine(source, folder / "mine.py", run, Allowance(60, 60, 60), lambda: None)


def _steps(tree):
    return [each for each in tree.body if getattr(each, "name", "") in _STEPS]


def with_slips(source):
    """Yield the program with each slip in each place, the line that it is in, and its true names."""
    spans = [range(each.body[1].lineno, each.end_lineno + 1) for each in _steps(ast.parse(source))]
    for pattern, wrong, names in SLIPS:
        for found in re.finditer(pattern, source):
            line = source.count("\n", 0, found.start()) + 1
            if any(line in span for span in spans) and not source.split("\n")[line - 1].lstrip().startswith("#"):
                yield source[: found.start()] + found.expand(wrong) + source[found.end() :], line, names


def with_unusual_mistakes(source):
    """Yield the program with each formula slightly off, in ways that are none of the usual ones."""
    lines = [line for step in _steps(ast.parse(source)) for line in ast.walk(step) if isinstance(line, ast.Assign)]
    for line in (each for each in lines if isinstance(each.value, ast.BinOp) and each.lineno == each.end_lineno):
        for form in ("1.1 * ({})", "({}) + 0.01", "({}) ** 3"):
            rows = source.split("\n")
            value = form.format(ast.unparse(line.value))
            rows[line.lineno - 1] = " " * line.col_offset + f"{ast.unparse(line.targets[0])} = {value}"
            yield "\n".join(rows), line.lineno


def renamed(source):
    """Give the temporaries one another's names."""
    tree = ast.parse(source)
    for step in _steps(tree):
        names = [each for each in ast.walk(step) if isinstance(each, ast.Name)]
        own = sorted({each.id for each in names if isinstance(each.ctx, ast.Store)} - {a.arg for a in step.args.args})
        swap = dict(zip(own, own[1:] + own[:1], strict=True))
        for each in names:
            each.id = swap.get(each.id, each.id)
    return ast.unparse(tree)


def anonymous(source):
    """Give the temporaries names that nnviz does not know, and keep the lines as they are."""
    rows = source.split("\n")
    for step in _steps(ast.parse(source)):
        stored = {each.id for each in ast.walk(step) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        own = "|".join(stored - {each.arg for each in step.args.args})
        for k in range(step.lineno, step.end_lineno):
            rows[k] = re.sub(rf"(?<![\w.\"])({own})\b(?!=)", r"my_\1", rows[k])
    return "\n".join(rows)


def in_place(source):
    return re.sub(r"(?m)^(    )(\w+) = \2 \+ (delta_\2)$", r"\1\2 += \3", source)


class _Looped(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.MatMult):
            return ast.Call(ast.Name("product"), [node.left, node.right], [])
        match node:
            case ast.BinOp(ast.BinOp(left, ast.Sub(), right), ast.Pow(), ast.Constant(2)):
                a, b = ast.unparse(left), ast.unparse(right)
                return ast.parse(f"({a}) ** 2 - 2 * ({a}) * ({b}) + ({b}) ** 2", mode="eval").body
        return node


def looped(source):
    """Write each product as a loop that adds in the opposite order, and multiply out the squares."""
    tree = ast.parse(source)
    for step in _steps(tree):
        _Looped().visit(step)
    return ast.unparse(tree) + "\n" + _LOOPS


STYLES = (str, renamed, anonymous, in_place, looped)
