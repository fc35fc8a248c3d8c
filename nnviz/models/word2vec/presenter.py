"""Word2vec in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nnviz.core.figures import Figure, Group, Ink, Links, Network, Prose, Quantity, Scale, Stack
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.word2vec import panels
from nnviz.models.word2vec.batch import Batch
from nnviz.models.word2vec.corpus import Examples
from nnviz.models.word2vec.rule import Error, Negatives, Project, Score, Update, Window, Word2Vec
from nnviz.models.word2vec.working import Working, hidden_symbol, input_symbol, output_symbol

_TITLES = {
    Window: Phrase("Window"),
    Negatives: Phrase("Negatives"),
    Project: Phrase("Look up"),
    Score: Phrase("Compare"),
    Error: Phrase("Error"),
    Update: Phrase("Update"),
}
_COMPUTES = {"source": Window, "hidden": Project, "output": Score, "miss": Error, "v": Update, "u": Update}
_USES = {Project: ("v",), Score: ("u",), Negatives: ("output",), Error: ("output",), Update: ("output", "source")}
_PAGE = 24  # words: the text stands still while the window crosses this many


class Word2VecPresenter(Presenter[Word2Vec]):
    """Parts that can be picked: source, hidden, output, miss, the links v and u, and a word of the map."""

    @property
    def examples(self) -> Examples:
        assert isinstance(self.phases[0], Window)
        return self.phases[0].examples

    @cached_property
    def working(self) -> Working:
        drawn = self.passed(Negatives)
        none = np.empty((len(self.examples.targets), 0), int)
        batch = drawn.batch if drawn else Batch(self.examples, none, 1, self.model.vectors)
        return Working(self.model, batch, self.member, self.before, self.step)

    def batch(self) -> Sequence[int]:
        return self.examples.centres.tolist()

    def stage(self) -> str:
        count = len(self.examples.targets)
        return tr("The changes of {count} examples are summed", count=count) if count > 1 else ""

    def title(self, phase: Phase) -> str:
        return tr(_TITLES[type(phase)])

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if _COMPUTES.get(pick.part) is type(phase):
            return Concern.COMPUTES
        return Concern.USES if pick.part in _USES.get(type(phase), ()) else Concern.NONE

    def _chosen(self) -> tuple[int, int, int]:
        """The source, component and output in question."""
        sources, size, outputs = len(self.working.sources), self.model.inputs.shape[1], len(self.working.outputs)
        pick = self.latest(*_COMPUTES)
        match pick.part if pick else "":
            case "v":
                source, component = self.picked("v", sources, size)
                return source, component, 0
            case "u":
                component, output = self.picked("u", size, outputs)
                return 0, component, output
        output = self.picked("miss" if pick and pick.part == "miss" else "output", outputs)[0]
        return self.picked("source", sources)[0], self.picked("hidden", size)[0], output

    @property
    def _about_output(self) -> bool:
        pick = self.latest(*_COMPUTES)
        return pick is not None and pick.part in ("u", "output", "miss")

    def explain(self) -> Explanation:
        if not len(self.examples.targets):
            return Explanation(
                (),
                tr(
                    "No two usable words stand together here, so this step changes nothing. Words with no vector, "
                    "and those thinned out, are skipped."
                ),
            )
        working, words, cbow = self.working, self.model.corpus.words, self.model.corpus.cbow
        source, component, output = self._chosen()
        names = {"source": words[working.sources[source]], "word": words[working.outputs[output]]}
        match self.phase:
            case Window():
                text = Phrase("The window is on “{source}”, which is to guess its neighbour “{word}”.")
                text = Phrase("The window is on “{word}”, which its neighbours are to guess.") if cbow else text
                return Explanation((), tr(text, **names))
            case Negatives() if len(working.outputs) == 1:
                return Explanation((), tr("With no negatives, nothing keeps the vectors apart."))
            case Negatives():
                text = Phrase("“{word}” is drawn at random as a wrong answer, with a chance set by its count n.")
                if working.outputs[output or 1] == working.outputs[0]:
                    text = Phrase(
                        "“{word}” is drawn at random. It happens to be the true word, but counts as a negative too."
                    )
                return Explanation(working.chance(output or 1), tr(text, word=words[working.outputs[output or 1]]))
            case Project():
                text = Phrase("The hidden layer is simply the input vector of “{source}”.")
                text = Phrase("The hidden layer is the mean of the C neighbours' input vectors.") if cbow else text
                return Explanation(working.project(component), tr(text, **names))
            case Score():
                text = Phrase("The better the output vector of “{word}” lines up with h, the likelier it seems here.")
                return Explanation(working.score(output, component), tr(text, **names))
            case Update() if self._about_output:
                text = Phrase("“{word}” was drawn at random, so it is pushed away from h. R is what other pairs add.")
                if not output:
                    text = Phrase("“{word}” is the true word, so it is pulled towards h. R is what other pairs add.")
                return Explanation(working.update_output(self.phase, output, component), self._say_move(text, names))
            case Update():
                text = Phrase(
                    "“{source}” is pulled towards “{word}” and pushed away from the negatives. R is what other "
                    "pairs add."
                )
                if len(working.outputs) == 1:
                    text = Phrase("“{source}” is pulled towards “{word}”. R is what other pairs add.")
                names["word"] = words[working.outputs[0]]
                return Explanation(working.update_input(self.phase, source, component), self._say_move(text, names))
        sentence = tr("The target t is 1 for the true word and 0 for a negative; e is how far the output missed.")
        return Explanation(working.error(output), sentence)

    def _say_move(self, text: Phrase, names: dict[str, str]) -> str:
        return tr(text, **names) if self.model.rate(self.step) else tr("The learning rate is 0, so nothing is learnt.")

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        every: list[tuple[Pick, ...]] = []
        components = listed(self.model.inputs.shape[1], 8)
        outputs = range(1 + self.model.settings["negatives"])
        for member in listed(len(self.examples.targets), 4):
            picks = [Pick("source", (0,))]
            match self.phase:
                case Negatives():
                    picks = [Pick("output", (k,)) for k in outputs[1:]] or picks
                case Project():
                    picks = [Pick("hidden", (i,)) for i in components]
                case Score() | Error():
                    picks = [Pick("output", (k,)) for k in outputs]
                case Update():
                    picks = [Pick("v", (j, i)) for j in range(self.examples.used[member].sum()) for i in components]
                    picks += [Pick("u", (i, k)) for k in outputs for i in components]
            every += [(pick, Pick("member", (member,))) for pick in picks]
        return every or [()]

    def text(self) -> Figure:
        corpus, examples, member = self.model.corpus, self.examples, self.member
        inks: dict[int, Ink] = {}
        centre = self.model.passage(self.step)[0]
        if len(examples.targets):
            centre = int(examples.centres[member])
            window = examples.target_places[examples.centres == centre]
            inks = dict.fromkeys(window.tolist(), "text")
            inks |= dict.fromkeys(examples.source_places[member, examples.used[member]].tolist(), "accent")
            inks[int(examples.target_places[member])] = "error"
        start = max(centre // _PAGE * _PAGE - corpus.reach, 0)
        near = [p for p in range(centre - corpus.reach, centre + corpus.reach + 1) if self._together(p, centre)]
        words: list[tuple[str, Ink]] = []
        for place in range(start, min(start + _PAGE + 2 * corpus.reach, len(self.data.train))):
            word = "[" * (place == near[0]) + self.data.words[corpus.codes[place]] + "]" * (place == near[-1])
            words.append((word + "." * (not self._together(place, place + 1)), inks.get(place, "muted")))
        return Prose(words)

    def _together(self, one: int, other: int) -> bool:
        return bool(self.model.corpus.sentences[one] == self.model.corpus.sentences[other])

    def network(self) -> Figure:
        chooser = self.chooser("canvas", tr("Show"), {"step": tr("One example"), "map": tr("Word map")})
        working = self.working if len(self.examples.targets) else None
        if chooser.current == "map":
            figure = panels.word_map(self, working)
            return replace(figure, choosers=(*figure.choosers, chooser))
        pair = replace(panels.pair(working, bool(self.passed(Error))), note="")
        left = Stack((("", self.text()), ("", pair)), columns=1)
        note = tr("Arrows show which way this example moves each vector, magnified.") if self.passed(Error) else ""
        right = self._diagram() if working else Stack(())
        return Stack((("", left), ("", right)), columns=2, choosers=(chooser,), note=note)

    def _diagram(self) -> Network:
        working, words, member = self.working, self.model.corpus.words, self.member
        batch, (source, component, output) = working.batch, self._chosen()
        ones = Quantity(lambda j: Symbol("x", j + 1), np.ones(len(working.sources)), part="source")
        sources = Group(
            "source", tr("Input"), len(ones.values), column=0, value=ones, names=[words[w] for w in working.sources]
        )
        hidden = Group("hidden", tr("Hidden layer"), working.v.shape[1], column=1)
        outputs = Group(
            "output", tr("Output"), len(working.outputs), column=2, scale=Scale.upward(1),
            names=[words[w] for w in working.outputs], marked=(0,),
        )  # fmt: skip
        if self.passed(Project):
            h = batch.hidden[member].copy()
            hidden = replace(hidden, value=Quantity(hidden_symbol, h, part="hidden"), scale=Scale.signed(h))
        if self.passed(Score):
            value = Quantity(partial(Symbol, "y"), batch.outputs[member].copy(), part="output")
            outputs = replace(outputs, value=value)
        if self.passed(Error):
            misses = Quantity(partial(Symbol, "e"), batch.errors[member].copy(), part="miss", tint="error")
            outputs = replace(outputs, notes=(misses,))
        v, u = self.model.inputs[working.sources], self.model.outputs[working.outputs].T
        into = Links("source", "hidden", Quantity(input_symbol, v, part="v"))
        out = Links("hidden", "output", Quantity(lambda i, k: output_symbol(k, i), u, part="u"))
        match self.phase:
            case Project():
                into, hidden = replace(into, flow="forward", signal=v), replace(hidden, focus=component)
            case Score():
                out, outputs = replace(out, flow="forward", signal=u * h[:, None]), replace(outputs, focus=output)
            case Error():
                out, outputs = replace(out, flow="error", signal=u * misses.values), replace(outputs, focus=output)
            case Update():
                back, forth = working.asked()
                about = self._about_output
                into = replace(into, flow="update", signal=back, focus=None if about else (source, component))
                out = replace(out, flow="update", signal=forth.T, focus=(component, output) if about else None)
        return Network((sources, hidden, outputs), (into, out))

    def panels(self) -> dict[str, Panel]:
        working = self.working if len(self.examples.targets) else None
        return {
            "map": Panel(tr("Word map"), partial(panels.word_map, self, working)),
            "nearest": Panel(tr("Nearest words"), partial(panels.neighbours, self)),
            "analogy": Panel(tr("Analogy"), partial(panels.analogy, self)),
            "pair": Panel(tr("Pull and push"), partial(panels.pair, working, bool(self.passed(Error)))),
            "vectors": Panel(tr("Vectors"), partial(panels.vectors, self)),
        }
