"""The autoencoder in words: backpropagation's, with an encoder, a code and a decoder."""

from dataclasses import replace
from functools import partial

from nnviz.core.expression import Var
from nnviz.core.figures import Figure, Network
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.model import Phase
from nnviz.core.picks import ROW
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.models.autoencoder import picture
from nnviz.models.autoencoder.rule import Autoencoder, Corrupt
from nnviz.parts.descent.phases import Error, Forward, Sample
from nnviz.parts.layers import panels
from nnviz.parts.layers.derivation import CHAIN, with_chooser
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.panels.samples import explain_sample


class AutoencoderPresenter(BackpropPresenter):
    model: Autoencoder

    def describe(self, phase: Phase) -> PhaseInfo:
        info = super().describe(phase)
        if isinstance(phase, Corrupt):
            return replace(info, title=tr("Add noise"), explain=self._explain_noise, uses=[ROW])
        if isinstance(phase, Forward):
            return replace(info, title=self._layer_title(phase.layer))
        return info

    def _layer_title(self, k: int) -> str:
        if k == self.model.code:
            return tr("Code layer")
        if k == self.depth:
            return tr("Reconstruction")
        title = tr("Encoder") if k < self.model.code else tr("Decoder")
        return f"{title} {k}" if self.depth > 4 else title

    @property
    def _deriving(self) -> bool:
        return super()._deriving and not isinstance(self.phase, Corrupt)

    def _explain_sample(self, phase: Sample) -> Explanation:
        if not (self.model.settings["noise"] and self.model.training):
            return super()._explain_sample(phase)
        unit = self._unit(0)[0]  # the clean value is the target, and the input is yet to be made from it
        return explain_sample(self.data, int(phase.rows[self.member]), unit, self.formulas.target(unit))

    def _explain_noise(self, phase: Corrupt) -> Explanation:
        unit = self._unit(0)[0]
        noise = Var(indexed("ξ", unit), phase.noise[unit, self.member])
        sentence = tr(
            "Each input gets fresh normal noise ξ, with a standard deviation of {sigma}. The target stays clean, so "
            "copying the input is no longer the best answer.",
            sigma=f"{self.model.settings['noise']:g}",
        )
        return Explanation((Formula(self.formulas.output(0, unit), self.formulas.target(unit) + noise),), sentence)

    def say_forward(self, layer: int, unit: int) -> str:
        if layer == self.model.code:
            return tr(
                "This is unit {unit} of the code. All that the decoder will know of the {inputs} inputs must pass "
                "through this layer of {count}.",
                unit=unit + 1,
                inputs=self.model.sizes[0],
                count=self.model.sizes[layer],
            )
        return super().say_forward(layer, unit)

    def _explain_error(self, phase: Error) -> Explanation:
        sentence = tr("The target is the row itself, so no label is needed. The error is half the squared distance.")
        return replace(super()._explain_error(phase), sentence=sentence)

    def why(self) -> Why:
        why = super().why()
        aim = tr("The target is the row itself, so the error measures what the network fails to rebuild.")
        return replace(why, aim=f"{aim} {why.aim}")

    def network(self) -> Figure:
        figure = super().network()
        assert isinstance(figure, Network)
        first, *others = figure.groups
        groups = [replace(group, title=self._layer_title(k)) for k, group in enumerate(others, 1)]
        groups[-1] = replace(groups[-1], names=first.names, shape=first.shape, scale=first.scale)
        return replace(figure, groups=(first, *groups), buttons=())

    def _bottleneck(self) -> Figure:
        progress = self._progress()
        return picture.bottleneck(self, progress.forward, progress.backward, progress.unit)

    def panels(self) -> dict[str, Panel]:
        offered = {"code": Panel(tr("Code space"), partial(picture.code_space, self))}
        if self.data.image:
            offered["rebuilt"] = Panel(tr("Rebuilt"), partial(picture.rebuilt, self))
            if self.model.settings["test_noise"]:
                offered["denoised"] = Panel(tr("Denoised"), partial(picture.denoised, self))
            if self.model.sizes[self.model.code] == 2:
                offered["decoded"] = Panel(tr("Decoded plane"), partial(picture.decoded_plane, self))
            offered["filters"] = Panel(tr("Filters"), partial(panels.filters, self))
        if self.model.sizes[0] > 1:
            offered["subspace"] = Panel(tr("Beside PCA"), partial(picture.beside_pca, self))
        return offered | {
            "bottleneck": Panel(tr("Bottleneck"), self._bottleneck),
            "weights": Panel(tr("Weights"), partial(panels.weights, self, self.names)),
            CHAIN: Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet())),
        }
