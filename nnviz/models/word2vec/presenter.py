"""Word2vec in words and pictures. Each is about one example of the step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import HIDDEN, MEMBER, NO_PART, OUTPUT, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, listed
from nnviz.core.scene import Scene
from nnviz.core.text import Phrase, tr
from nnviz.models.word2vec import panels
from nnviz.models.word2vec.corpus import NOISE_POWER, Examples
from nnviz.models.word2vec.picture import SIZE, SOURCE, Chosen, ExamplePicture, sentence_items
from nnviz.models.word2vec.rule import (
    Error,
    Negatives,
    Project,
    Score,
    Update,
    Window,
    Word2Vec,
    losses,
    softmax_losses,
)
from nnviz.parts.descent.outputs import shifted, softmax_saturated

_MOST_NAMED = 8
MISS = Part("miss")
V, U = Part("v"), Part("u")  # the links into the hidden layer, and out of it


class Word2VecPresenter(Presenter[Word2Vec]):
    """In the formulas j is a source, i a component, and k an output: 0 for the true word, and then the negatives.

    Under the full softmax the outputs lie in the same order, but are written with their numbers in the vocabulary.
    """

    def describe(self, phase: Phase) -> PhaseInfo:
        def info(title: str, explain: Callable[..., Explanation], computes: list[Part], uses: list[Part]) -> PhaseInfo:
            explain = explain if len(self.examples.targets) else self._explain_nothing
            return PhaseInfo(title, explain, computes=computes, uses=uses, subjects=self._subjects(phase))

        match phase:
            case Window():
                return info(tr("Window"), self._explain_window, computes=[SOURCE], uses=[])
            case Negatives():
                return info(tr("Negatives"), self._explain_negatives, computes=[], uses=[OUTPUT])
            case Project():
                return info(tr("Look up"), self._explain_projection, computes=[HIDDEN], uses=[V])
            case Score():
                return info(tr("Compare"), self._explain_score, computes=[OUTPUT], uses=[U])
            case Error():
                return info(tr("Error"), self._explain_error, computes=[MISS], uses=[OUTPUT])
        return info(tr("Update"), self._explain_update, computes=[V, U], uses=[OUTPUT, SOURCE])

    def _subjects(self, phase: Phase) -> Subjects:
        """Yield the phase's clicks for one example after another."""
        components = listed(self.model.inputs.shape[1], 8)
        if not len(self.examples.targets):
            yield ()
        for member in listed(len(self.examples.targets), 4):
            outputs: Sequence[int] = range(1 + self.model.wrong)
            if self.model.full:
                in_order = np.argsort(self._outputs_of(member)).tolist()
                outputs = [in_order[place] for place in listed(len(in_order), 20)]
            match phase:
                case Negatives() if len(outputs) > 1:
                    picks = [Pick(OUTPUT, (k,)) for k in outputs[1:]]
                case Project():
                    picks = [Pick(HIDDEN, (i,)) for i in components]
                case Score() | Error():
                    picks = [Pick(OUTPUT, (k,)) for k in outputs]
                case Update():
                    picks = [Pick(V, at) for at in product(range(self.examples.used[member].sum()), components)]
                    picks += [Pick(U, (i, k)) for k, i in product(outputs, components)]
                case _:
                    picks = [Pick(SOURCE, (0,))]
            for pick in picks:
                yield pick, Pick(MEMBER, (member,))

    def batch(self) -> Sequence[int]:
        return self.examples.centres.tolist()

    def stage(self) -> str:
        count = len(self.examples.targets)
        return tr("The changes of {count} examples are summed", count=count) if count > 1 else ""

    # The example in question

    @property
    def examples(self) -> Examples:
        return self.earlier(Window).examples

    @cached_property
    def sources(self) -> Array:
        return self.examples.sources[self.member, self.examples.used[self.member]]

    @cached_property
    def outputs(self) -> Array:
        """The true word, and then the negatives once they are drawn."""
        return self._outputs_of(self.member)

    def _outputs_of(self, member: int) -> Array:
        true, drawn = self.examples.targets[[member]], self.passed(Negatives)
        if self.model.full:
            return np.append(true, self.model.other_words(true))
        return np.append(true, drawn.words[member // self.model.sharing]) if drawn else true

    def written(self, k: int) -> int:
        """Return the number that an output is written with."""
        return int(self.outputs[k]) + 1 if self.model.full else k

    def _in_order(self, values: Array) -> Array:
        """Return a value for each output, in the order of the numbers that they are written with."""
        return values[np.argsort(self.outputs)] if self.model.full else values

    @cached_property
    def v(self) -> Array:
        return self.before["input_vectors"][self.sources]

    @cached_property
    def u(self) -> Array:
        return self.before["output_vectors"][self.outputs]

    @property
    def h(self) -> Array:
        return self.earlier(Project).h[self.member]

    @property
    def e(self) -> Array:
        return self.earlier(Error).e[self.member]

    def _own_changes(self) -> tuple[Array, Array]:
        """Return this example's share of Δv and of each Δu. The rule finds only a group's sum for a negative."""
        eta_e = self.model.rate(self.step) * self.e.astype(float)
        return eta_e @ self.u / len(self.sources), np.outer(eta_e, self.h)

    def _picked_part(self) -> Part:
        pick = self.latest(SOURCE, HIDDEN, OUTPUT, MISS, V, U)
        return pick.part if pick else NO_PART

    def chosen(self) -> Chosen:
        """Return the source j, component i and output k in question."""
        part, (sources, size), outputs = self._picked_part(), self.v.shape, len(self.outputs)
        if part == V:
            j, i = self.picked(V, sources, size)
            return Chosen(j, i, 0)
        if part == U:
            i, k = self.picked(U, size, outputs)
            return Chosen(0, i, k)
        k = self.picked(MISS if part == MISS else OUTPUT, outputs)[0]
        return Chosen(self.picked(SOURCE, sources)[0], self.picked(HIDDEN, size)[0], k)

    def _say(self, text: Phrase, j: int, k: int) -> str:
        words = self.model.corpus.words
        return tr(text, source=words[self.sources[j]], word=words[self.outputs[k]])

    # The phases

    def _explain_nothing(self, phase: Phase) -> Explanation:
        sentence = tr(
            "No two usable words stand together here, so this step changes nothing. Words with no vector, "
            "and those thinned out, are skipped."
        )
        return Explanation((), sentence)

    def _explain_window(self, phase: Window) -> Explanation:
        text = Phrase("The window is on “{source}”, which is to guess its neighbour “{word}”.")
        if self.model.corpus.cbow:
            text = Phrase("The window is on “{word}”, which its neighbours are to guess.")
        return Explanation((), self._say(text, self.chosen()[0], 0))

    def _explain_negatives(self, phase: Negatives) -> Explanation:
        if len(self.outputs) == 1:
            return Explanation((), tr("With no negatives, nothing keeps the vectors apart."))
        corpus, k = self.model.corpus, self.chosen()[2] or 1
        word = self.outputs[k]
        own, every = Var(Symbol("n"), corpus.counts[word]), Var(Symbol("n", "w"), corpus.counts)
        chance = Formula(Var(Symbol("P"), corpus.noise[word]), own**NOISE_POWER / Sum("w", every**NOISE_POWER))
        text = Phrase("“{word}” is drawn at random as a wrong answer, with a chance set by its count n.")
        if word == self.outputs[0]:
            text = Phrase("“{word}” is drawn at random. It happens to be the true word, but counts as a negative too.")
        sentence = self._say(text, 0, k)
        if self.before.get("draws_used", 0) < len(self.model.draws.numbers):
            sentence += " " + tr("A given number picks the word at which the running total of these chances passes it.")
        return Explanation((chance,), sentence)

    def _explain_projection(self, phase: Project) -> Explanation:
        j, i, k = self.chosen()
        h = Var(indexed("h", i), self.h[i])
        if self.model.corpus.cbow:
            mean = Sum("j", Var(Symbol("v", "j", i + 1), self.v[:, i], "weight")) / Var(Symbol("C"), len(self.v))
            sentence = tr("The hidden layer is the mean of the C neighbours' input vectors.")
            return Explanation((Formula(h, mean),), sentence)
        text = Phrase("The hidden layer is simply the input vector of “{source}”.")
        return Explanation((Formula(h, Var(indexed("v", 0, i), self.v[0, i], "weight")),), self._say(text, j, k))

    def _explain_score(self, phase: Score) -> Explanation:
        j, i, k = self.chosen()
        s, y = (
            Var(Symbol("s", self.written(k)), phase.s[self.member, k]),
            Var(Symbol("y", self.written(k)), phase.y[self.member, k]),
        )
        u, h = Var(Symbol("u", self.written(k), "i"), self.u[k], "weight"), Var(Symbol("h", "i"), self.h)
        if self.model.full:
            own, every = self._powers(k)
            sentence = tr("Every word gets a score, and the softmax turns the scores into probabilities.")
            words = ", ".join(f"{n} {word}" for n, word in enumerate(self.model.corpus.words[:_MOST_NAMED], 1))
            if len(self.outputs) <= _MOST_NAMED:
                sentence += " " + tr("The words are numbered: {words}.", words=words)
            else:
                sentence += " " + self._say(Phrase("This one is for “{word}”."), j, k)
            return Explanation((Formula(s, Sum("i", u * h, keep=i)), Formula(y, call("exp", own) / every)), sentence)
        formulas = Formula(s, Sum("i", u * h, keep=i)), Formula(y, 1 / (1 + call("exp", -s)))
        text = Phrase("The better the output vector of “{word}” lines up with h, the likelier it seems here.")
        return Explanation(formulas, self._say(text, j, k))

    def _powers(self, k: int) -> tuple[Expr, Expr]:
        """Return one score and the softmax's denominator, with the largest score taken off if exp would overflow."""
        s = self.earlier(Score).s[self.member]
        own, every = (
            shifted(Var(Symbol("s", n), v), s) for n, v in ((self.written(k), s[k]), ("k", self._in_order(s)))
        )
        return own, Sum("k", call("exp", every), keep=self.written(k) - 1)

    def _explain_softmax_error(self, k: int, y: Var) -> Explanation:
        scored = self.earlier(Score)
        s, loss = scored.s[self.member], -call("ln", Var(Symbol("y", self.written(0)), scored.y[self.member, 0]))
        if softmax_saturated(s):
            true, every = self._powers(0)
            loss = call("ln", every) - true
        miss = Var(Symbol("t", self.written(k)), self.model.t[k]) - y
        formulas = (
            Formula(Var(Symbol("e", self.written(k)), self.e[k], "error"), miss),
            Formula(Var(Symbol("E"), softmax_losses(s), "error"), loss),
        )
        text = Phrase("The target t is 1 for the true word, “{word}”, and 0 for every other word.")
        return Explanation(formulas, self._say(text, 0, 0))

    def _explain_error(self, phase: Error) -> Explanation:
        k, scored = self.chosen()[2], self.earlier(Score)
        s, y = scored.s[self.member], Var(Symbol("y", self.written(k)), scored.y[self.member, k])
        if self.model.full:
            return self._explain_softmax_error(k, y)
        loss = call("ln", 1 + call("exp", -Var(Symbol("s", 0), s[0])))
        if len(s) > 1:
            loss += Sum("k", call("ln", 1 + call("exp", Var(Symbol("s", "k"), s[1:]))))
        formulas = (
            Formula(
                Var(Symbol("e", self.written(k)), self.e[k], "error"),
                Var(Symbol("t", self.written(k)), self.model.t[k]) - y,
            ),
            Formula(Var(Symbol("E"), losses(s), "error"), loss),
        )
        sentence = tr("The target t is 1 for the true word and 0 for a negative; e is the target less the output.")
        return Explanation(formulas, sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        eta = Var(Symbol("η"), self.model.rate(self.step))
        explain = self._explain_output_update if self.about_output() else self._explain_input_update
        explanation = explain(phase, eta)
        if not eta.value:
            return replace(explanation, sentence=tr("The learning rate is 0, so nothing is learnt."))
        return explanation

    def about_output(self) -> bool:
        return self._picked_part() in (U, OUTPUT, MISS)

    def _explain_input_update(self, phase: Update, eta: Var) -> Explanation:
        j, i, _ = self.chosen()
        word, place = self.sources[j], self.examples.used[: self.member].sum() + j
        own = Var(indexed("Δv", j, i), phase.dv[place, i])
        e, u = self._in_order(self.e), self._in_order(self.u[:, i])
        rule = eta * Sum("k", Var(Symbol("e", "k"), e, "error") * Var(Symbol("u", "k", i + 1), u, "weight"))
        if self.model.corpus.cbow:
            rule /= Var(Symbol("C"), len(self.sources))
        total = Var(indexed("v", j, i), self.v[j, i], "weight") + own
        changes = phase.dv[phase.sources == word, i]
        if len(changes) > 1:
            total += Var(Symbol("R"), changes.sum(dtype=float) - own.value)
        new = Var(indexed("v", j, i), self.model.inputs[word, i], "weight")
        text = Phrase(
            "“{source}” is pulled towards “{word}” and pushed away from the negatives. R is what other pairs add."
        )
        if self.model.full:
            text = Phrase(
                "“{source}” is pulled towards “{word}” and away from the other words. R is what other pairs add."
            )
        if len(self.outputs) == 1:
            text = Phrase("“{source}” is pulled towards “{word}”. R is what other pairs add.")
        return Explanation((Formula(own, rule), Formula(new, total, "←")), self._say(text, j, 0))

    def _explain_output_update(self, phase: Update, eta: Var) -> Explanation:
        j, i, k = self.chosen()
        word, own = self.outputs[k], Var(Symbol("Δu", self.written(k), i + 1), self._own_changes()[1][k, i])
        rule = eta * Var(Symbol("e", self.written(k)), self.e[k], "error") * Var(indexed("h", i), self.h[i])
        total = Var(Symbol("u", self.written(k), i + 1), self.u[k, i], "weight") + own
        changes = phase.du[phase.outputs == word, i]
        if len(changes) > 1 or min(self.model.sharing, len(self.examples.targets)) > 1:
            total += Var(Symbol("R"), changes.sum(dtype=float) - own.value)
        new = Var(Symbol("u", self.written(k), i + 1), self.model.outputs[word, i], "weight")
        text = Phrase("“{word}” was drawn at random, so it is pushed away from h. R is what other pairs add.")
        if self.model.full:
            text = Phrase("“{word}” is not the true word, so it is pushed away from h. R is what other pairs add.")
        if k == 0:
            text = Phrase("“{word}” is the true word, so it is pulled towards h. R is what other pairs add.")
        return Explanation((Formula(own, rule), Formula(new, total, "←")), self._say(text, j, k))

    def results(self) -> Mapping[str, Array]:
        one_example = self.model.full and len(self.examples.targets) == 1 and len(self.outputs) <= _MOST_NAMED
        if not (one_example and isinstance(self.phase, Score)):
            return {}
        return {
            tr("The score of each word"): self._in_order(self.phase.s[0]),
            tr("The softmax: the probability of each word"): self._in_order(self.phase.y[0]),
        }

    # The pictures

    def network(self) -> Figure:
        return self._diagram() if len(self.examples.targets) else Stack((), note=tr("This step has no example."))

    def _example(self) -> Figure:
        """Draw the example in question, or the word map if that is chosen."""
        chooser = self.chooser("canvas", tr("Show"), {"step": tr("One example"), "map": tr("Word map")})
        if chooser.current == "map":
            figure = self._word_map()
        elif not len(self.examples.targets):
            figure = Scene(list(sentence_items(self)), SIZE, note=tr("This step has no example."))
        else:
            figure = ExamplePicture(self, self._diagram(), self.sources, self.chosen()).scene()
        return replace(figure, choosers=(*figure.choosers, chooser))

    def _words(self, numbers: Array) -> list[str]:
        return [self.model.corpus.words[number] for number in numbers]

    def _diagram(self) -> Network:
        j, i, k = self.chosen()
        ones = Quantity(partial(indexed, "x"), np.ones(len(self.sources)), part=SOURCE)
        sources = Group(SOURCE, tr("Input"), len(self.sources), column=0, value=ones, names=self._words(self.sources))
        hidden = Group(HIDDEN, tr("Hidden layer"), self.v.shape[1], column=1)
        names = self._words(self.outputs)
        outputs = Group(OUTPUT, tr("Output"), len(names), column=2, scale=Scale.upward(1), names=names, marked=(0,))
        if self.passed(Project):
            h = Quantity(partial(indexed, "h"), self.h, part=HIDDEN)
            hidden = replace(hidden, value=h, scale=Scale.signed(self.h))
        if scored := self.passed(Score):
            outputs = replace(
                outputs, value=Quantity(lambda k: Symbol("y", self.written(k)), scored.y[self.member], part=OUTPUT)
            )
        if self.passed(Error):
            outputs = replace(
                outputs, notes=(Quantity(lambda k: Symbol("e", self.written(k)), self.e, part=MISS, tint="error"),)
            )
        v, u = self.model.inputs[self.sources], self.model.outputs[self.outputs].T
        into = Links(SOURCE, HIDDEN, Quantity(partial(indexed, "v"), v, part=V))
        out = Links(HIDDEN, OUTPUT, Quantity(lambda i, k: Symbol("u", self.written(k), i + 1), u, part=U))
        match self.phase:
            case Project():
                into, hidden = replace(into, flow="forward", signal=v), replace(hidden, focus=i)
            case Score():
                out, outputs = replace(out, flow="forward", signal=u * self.h[:, None]), replace(outputs, focus=k)
            case Error():
                out, outputs = replace(out, flow="error", signal=u * self.e), replace(outputs, focus=k)
            case Update():
                dv, du = self._own_changes()
                into = replace(into, flow="update", signal=dv, focus=None if self.about_output() else (j, i))
                out = replace(out, flow="update", signal=du.T, focus=(i, k) if self.about_output() else None)
        return Network((sources, hidden, outputs), (into, out))

    def _word_map(self) -> Figure:
        return panels.word_map(self, self.sources.tolist() if len(self.examples.targets) else [])

    def _pull_and_push(self) -> Figure:
        if not len(self.examples.targets):
            return Stack((), note=tr("This step has no example."))
        names = ["h"] if len(self.sources) > 1 else self._words(self.sources)
        others = tr("other words") if self.model.full else tr("negatives")
        changes = np.vstack(self._own_changes()) if self.passed(Error) else None
        return panels.pull_and_push(
            np.vstack([self.v.mean(0), self.u]), names + self._words(self.outputs), changes, others
        )

    def panels(self) -> dict[str, Panel]:
        return {
            "map": Panel(tr("Word map"), self._word_map),
            "example": Panel(tr("One example"), self._example),
            "nearest": Panel(tr("Nearest words"), partial(panels.neighbours, self)),
            "analogy": Panel(tr("Analogy"), partial(panels.analogy, self)),
            "pair": Panel(tr("Pull and push"), self._pull_and_push),
            "vectors": Panel(tr("Vectors"), partial(panels.vector_table, self)),
        }
