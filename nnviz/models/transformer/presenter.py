"""The Transformer in words. Each phase is about one token of one sequence, and in attention about one head."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Matrix, Quantity, Scale, Stack
from nnviz.core.formula import Formula
from nnviz.core.matrices import MatrixEquation
from nnviz.core.model import Phase
from nnviz.core.picks import Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, each, listed_places
from nnviz.core.text import Phrase, tr
from nnviz.data.table import subscripted
from nnviz.models.transformer import layers, picture, rule
from nnviz.models.transformer.equations import SHARED, SQUARE, Equation, Equations, results_of, weight_symbol
from nnviz.models.transformer.picture import visible
from nnviz.models.transformer.rule import Transformer
from nnviz.parts.descent.formulas import explain_update
from nnviz.parts.descent.phases import Update

# Each phase's title and sentence, which may name the token in question and the one that it is compared with.
_WORDS: dict[type, tuple[Phrase, Phrase]] = {
    rule.Tokens: (
        Phrase("Tokens"),
        Phrase("Each character is a token. At every position, the network is to predict the token that comes next."),
    ),
    rule.Embed: (
        Phrase("Embedding"),
        Phrase("“{token}” looks up its row of the embedding table, which is the same wherever it stands."),
    ),
    rule.Position: (
        Phrase("Position"),
        Phrase("A vector for position {i} is added, so that the row says both what the token is and where it stands."),
    ),
    layers.Project: (
        Phrase("Q, K, V"),
        Phrase("“{token}” makes a query q for what it seeks, a key k to be found by, and a value v to pass on."),
    ),
    layers.Score: (
        Phrase("Attention scores"),
        Phrase(
            "The query of “{token}” meets the key of “{other}”. The larger their dot product, the higher the score."
        ),
    ),
    layers.Attend: (
        Phrase("Attention weights"),
        Phrase("The softmax makes a row add up to 1: “{token}” gives {share} of its attention to “{other}”."),
    ),
    layers.Mix: (
        Phrase("Mix the values"),
        Phrase("“{token}” collects the values of the tokens, each weighted by the attention that it gives them."),
    ),
    layers.Join: (
        Phrase("Join and add"),
        Phrase(
            "The heads' outputs stand side by side, and are mixed. The residual link then adds the block's input x."
        ),
    ),
    layers.Normalise: (
        Phrase("Layer norm"),
        Phrase("The row of “{token}” is brought to mean 0 and spread 1. The learnt γ and β then stretch and shift it."),
    ),
    layers.FeedForward: (
        Phrase("Feed-forward"),
        Phrase("Each token passes alone through the same small ReLU network, and a residual link adds its input n."),
    ),
    rule.NextToken: (
        Phrase("Next token"),
        Phrase("Every character gets a score z, and the softmax gives its probability of coming after “{token}”."),
    ),
    rule.Loss: (
        Phrase("Cross-entropy"),
        Phrase("A token's loss ℓ is −ln of the true next token's probability. The batch has M scored tokens."),
    ),
    rule.OutputBack: (
        Phrase("Output gradient"),
        Phrase(
            "δ before a letter is the slope of the loss by that quantity. At the output it is the probability less "
            "the target y, over M. c is 1 for a scored token, and otherwise 0."
        ),
    ),
    layers.NormaliseBack: (
        Phrase("Back: layer norm"),
        Phrase(
            "An entry also moves its row's μ and σ, which accounts for the two sums. The prime marks the normalised "
            "row, before γ and β."
        ),
    ),
    layers.FeedForwardBack: (
        Phrase("Back: feed-forward"),
        Phrase("The gradient passes back through the active ReLU units only, but along the residual link unchanged."),
    ),
    layers.JoinBack: (
        Phrase("Back: heads"),
        Phrase("The weights that joined the heads hand each head its own columns of the gradient."),
    ),
    layers.MixBack: (
        Phrase("Back: values"),
        Phrase(
            "Since h = Σ a v, the gradient of a weight a is made of values, and that of a value is made of weights."
        ),
    ),
    layers.AttendBack: (
        Phrase("Back: softmax"),
        Phrase("A score takes attention from the rest of its row, so the row's weighted mean of δa is taken off."),
    ),
    layers.ScoreBack: (
        Phrase("Back: Q and K"),
        Phrase("A score is a dot product, so a query's gradient is made of keys, and a key's is made of queries."),
    ),
    layers.ProjectBack: (
        Phrase("Back: input"),
        Phrase("The input x was used four times: by the residual link, and for Q, K and V. The four gradients add up."),
    ),
}
_MASKED = Phrase("“{other}” comes after “{token}”, so the causal mask gives it no attention, whatever its score.")
_UNPLACED = Phrase("Positions are off, so nothing is added. The row does not say where the token stands.")
_UNSCORED = Phrase(
    "This position is outside the answer, so it is not scored. The loss is the mean over the M scored tokens."
)
_ANSWERS = {
    "q": Phrase("The queries Q"),
    "k": Phrase("The keys K"),
    "v": Phrase("The values V"),
    "s": Phrase("The scores S"),
    "a": Phrase("The attention weights A"),
    "h": Phrase("The output H"),
}


class TransformerPresenter(Presenter[Transformer]):
    def describe(self, phase: Phase) -> PhaseInfo:
        if isinstance(phase, Update):
            entries = (picks for name, shape in self.model.shapes.items() for picks in each(name, *shape, most=8))
            return PhaseInfo(tr("Update"), self._explain_update, computes=self.model.shapes, subjects=entries)
        title = tr(_WORDS[type(phase)][0])
        if isinstance(phase, layers.InBlock) and self.model.blocks > 1:
            title = tr("{title} (block {number})", title=title, number=phase.block)
        return PhaseInfo(title, self._explain, computes=self._results(phase), subjects=self._subjects(phase))

    def _results(self, phase: Phase) -> list[Part]:
        return results_of(phase, self.model.blocks)

    def _subjects(self, phase: Phase) -> Subjects:
        length, heads = self.model.length, self.model.settings["heads"]
        for part in self._results(phase):
            if part.kind in SQUARE:
                yield from ((Pick(part, (i, j, h)),) for h, i, j in listed_places((heads, length, length)))
                continue
            columns = self.equations.found[part].shape[-1]
            for at in [(0, 0)] if part.kind == "tokens" else listed_places((length, columns)):
                yield (Pick(part, at),)

    def batch(self) -> Sequence[int]:
        return () if self.model.forward_only else self.earlier(rule.Tokens).rows.tolist()

    # What is in question

    @cached_property
    def _picks(self) -> list[Pick]:
        """The clicks on matrices with a row for each token, the latest first."""
        known = {part: part for phase in self.phases for part in self._results(phase)}
        picks = (Pick(known[pick.part], pick.at) for pick in self.view.picks if pick.part in set(known))
        return [pick for pick in picks if len(pick.at) > 1 and pick.at[0] < self.model.length]

    @cached_property
    def names(self) -> list[str]:
        """The tokens of the sequence."""
        if self.model.forward_only:
            return [subscripted("x", place + 1) for place in range(self.model.length)]
        return [visible(self.data.words[token]) for token in self.earlier(rule.Tokens).tokens[self.member]]

    @cached_property
    def token(self) -> int:
        if self._picks:
            return self._picks[0].at[0]
        if self.data.separator:  # the second of the answer
            scored = np.flatnonzero(self.earlier(rule.Tokens).targets[self.member] >= 0)
            return int(scored[:2][-1])
        return self.model.length - 1

    @cached_property
    def head(self) -> int:
        heads = self.model.heads(0)
        for part, at in self._picks:
            if part.kind in SQUARE + SHARED:
                return min(at[-1] if part.kind in SQUARE else at[1] // heads.size, heads.number - 1)
        return 0

    @property
    def block(self) -> int:
        """The block that the step is in, or else the nearest."""
        return next((phase.block for phase in reversed(self.phases) if isinstance(phase, layers.InBlock)), 1)

    @cached_property
    def equations(self) -> Equations:
        return Equations(self, self.head)

    def other(self, block: int) -> int:
        """Return the token that was clicked as a key, or else the one that gets most attention."""
        if self._picks and self._picks[0].part.kind in SQUARE and self._picks[0].at[1] < self.model.length:
            return self._picks[0].at[1]
        if not self.equations.has("s", block):
            return self.token
        return int((self.equations.matrix("s", block).values + self.equations.heads.mask)[self.token].argmax())

    def _column(self, part: Part, equation: Equation) -> int:
        values = equation.result.values
        if part.kind in SQUARE:
            return self.other(part.layer)
        if self._picks and self._picks[0].part == part:
            return self._picks[0].at[1] % values.shape[1]
        if part.kind in ("z", "y_hat", "dz") and (target := self.equations.targets[self.member, self.token]) >= 0:
            return int(target)
        return int(np.abs(values[self.token]).argmax()) if part.kind in ("tokens", "f", "dnet", "y_hat") else 0

    def in_question(self, phase: Phase) -> list[tuple[Equation, tuple[int, int]]]:
        """Return the phase's equation that was clicked, or else all of them, each with the entry to explain."""
        if isinstance(phase, Update):
            name, index = self.weight()
            return [(self.equations.update(phase, name)[-1], (index[0] if len(index) > 1 else 0, index[-1]))]
        every = dict(zip(self._results(phase), self.equations.of(phase), strict=True))
        if self._picks and (part := self._picks[0].part) in every:
            every = {part: every[part]}
        return [(equation, (self.token, self._column(part, equation))) for part, equation in every.items()]

    def weight(self) -> Pick:
        """Return the parameter's entry that was clicked, or else the steepest of the first queries' weights."""
        if pick := self.latest(*self.model.shapes):
            return Pick(pick.part, self.picked(pick.part, *self.model.shapes[pick.part]))
        name = Part("query", 1)
        slopes = np.abs(self.model.views(self.earlier(Update).descent)[name])
        return Pick(name, tuple(map(int, np.unravel_index(slopes.argmax(), slopes.shape))))

    # The phases

    def _explain(self, phase: Phase) -> Explanation:
        formulas: list[Formula] = [line for equation, at in self.in_question(phase) for line in equation.formulas(*at)]
        block, sentence, share = getattr(phase, "block", 0), _WORDS[type(phase)][1], 0.0
        i, j = self.token, self.other(block)
        match phase:
            case layers.Attend():
                sentence = _MASKED if self.equations.heads.mask[i, j] else sentence
                share = phase.a[self.member, self.head, i, j]
            case rule.Position() if self.model.settings["positions"] == "none":
                sentence = _UNPLACED
            case rule.Loss() if self.equations.targets[self.member, i] < 0:
                sentence = _UNSCORED
        text = tr(sentence, token=self.names[i], other=self.names[j], i=i + 1, share=f"{share:.0%}")
        if isinstance(phase, layers.Project) and block > 1:
            text += " " + tr("This block's input x is the output o of the block before.")
        if isinstance(phase, layers.ProjectBack) and block > 1:
            text += " " + tr("This δx is the δo of the block before.")
        return Explanation(tuple(formulas), text)

    def _explain_update(self, phase: Update) -> Explanation:
        return explain_update(self, phase, self.equations.weight(*self.weight()))

    def matrix_equations(self) -> list[MatrixEquation]:
        if isinstance(self.phase, Update):
            return [equation.as_matrices for equation in self.equations.update(self.phase, self.weight().part)]
        return [equation.as_matrices for equation in self.equations.of(self.phase)]

    def results(self) -> Mapping[str, Array]:
        if not self.model.forward_only or max(self.model.length, self.model.inner) > 16:
            return {}
        results = {}
        for part in self._results(self.phase):
            title, values = tr(_ANSWERS[part.kind]), self.equations.found[part]
            if part.kind not in SQUARE:
                results[title] = values
            elif len(values[0]) == 1:
                results[title] = values[0, 0]
            else:
                results |= {tr("{title}, head {number}", title=title, number=h): a for h, a in enumerate(values[0], 1)}
        return results

    # The pictures

    def network(self) -> Figure:
        # `transposed` keeps a notation from turning the matrices round: a row is a token in all of them.
        parameters = tuple(
            Quantity(
                partial(lambda name, *at: weight_symbol(name, *at[::-1]), name),
                self.model.parameters[name].T.copy(),
                part=name,
                parameter=name,
                transposed=True,
            )
            for name in self.model.shapes
        )
        title = tr("Attention") if self.model.forward_only else tr("Transformer")
        return Stack(((title, picture.architecture(self.model, self.phase)),), parameters=parameters)

    def _attention(self) -> Figure:
        """Return the weights of up to four heads. A step that has yet to find them is run ahead."""
        model, seen = self.model, list(self.phases)
        if not self.equations.has("a", self.block) and model.forward_only:
            seen = list(model.step(self.step))
        elif not self.equations.has("a", self.block):
            seen = seen[:1]
            model.logits(self.earlier(rule.Tokens).tokens, model.w, seen)
        ahead, first, heads = replace(self, phases=seen), self.head // 4 * 4, []
        for head in range(first, min(first + 4, model.settings["heads"])):
            a = Equations(ahead, head).matrix("a", self.block)
            cells = Quantity(a.entry, a.values)
            figure = Matrix(cells, Scale.upward(1), tr("query"), tr("key"), self.names, self.names)
            heads.append((tr("Head {number}", number=head + 1), figure))
        return Stack(tuple(heads), note="" if model.forward_only else tr("Of a training sequence, not the prompt."))

    def _table(self) -> Figure:
        """Return a matrix of parameters, whose entries can be clicked and edited."""
        names = {name: name for name, shape in self.model.shapes.items() if len(shape) == 2}
        chooser = self.chooser("parameter", tr("Show"), {str(name): str(name) for name in names})
        name = names[chooser.current]
        figure = self.matrix(name)
        rows = [visible(word) for word in self.data.words] if name.kind == "embedding" else ()
        cells = replace(figure.cells, symbol=partial(weight_symbol, name), part=name)
        return replace(figure, cells=cells, row_names=rows, choosers=(chooser,))

    def _step(self) -> Figure:
        shown = self.in_question(self.phase)
        equation, at = shown[-1 if isinstance(self.phase, rule.NextToken) else 0]
        return picture.StepPicture(self.equations, self.names, self.block, self.token).scene(equation, at)

    def panels(self) -> dict[str, Panel]:
        prompt = {} if self.model.forward_only else {"prompt": Panel(tr("Prompt"), partial(picture.prompt_scene, self))}
        return prompt | {
            "attention": Panel(tr("Attention weights"), self._attention),
            "step": Panel(tr("One sequence"), self._step),
            "weights": Panel(tr("Weights"), self._table),
        }
