"""A presenter that hands the phases of the four methods to their accounts."""

from functools import cached_property

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Plot
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo, Presenter
from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.parts.layers.derivation import CHAIN
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.search.account import Account
from nnviz.parts.search.annealing import Annealing
from nnviz.parts.search.annealing_account import AnnealingAccount
from nnviz.parts.search.genetic_account import GeneticAccount
from nnviz.parts.search.network import SearchingNetwork
from nnviz.parts.search.second_order import SecondOrder
from nnviz.parts.search.second_order_account import SecondOrderAccount

SEARCH = "search"  # names the panel


class SearchPresenter(BackpropPresenter):
    """List it first among a presenter's bases. Under gradient descent it changes nothing."""

    @cached_property
    def account(self) -> Account | None:
        assert isinstance(self.model, SearchingNetwork)
        match method := self.model.method:
            case None:
                return None
            case SecondOrder():
                return SecondOrderAccount(self, method)
            case Annealing():
                return AnnealingAccount(self, method)
        return GeneticAccount(self, method)

    def describe(self, phase: Phase) -> PhaseInfo:
        return (self.account.describe(phase) if self.account else None) or super().describe(phase)

    # The chain rule's derivation ends in an update by gradient descent, so these two pass it by.

    def explain(self) -> Explanation:
        return Presenter.explain(self) if self.account else super().explain()

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        return Presenter.concern(self, phase, pick) if self.account else super().concern(phase, pick)

    def why(self) -> Why:
        return self.account.why() if self.account else super().why()

    def candidates(self) -> Array | None:
        return self.account.candidates() if self.account else None

    def stage(self) -> str:
        return tr("Each step uses all the training rows") if self.account else super().stage()

    def panels(self) -> dict[str, Panel]:
        offered = super().panels()
        if not (account := self.account):
            return offered

        def draw() -> Figure:
            surface = offered["landscape"].draw()
            assert isinstance(surface, Plot)
            return account.picture(surface)

        if isinstance(account, AnnealingAccount):
            offered["jump"] = Panel(tr("Along one weight"), account.along_one_weight)
        if isinstance(account, GeneticAccount):
            offered["population"] = Panel(tr("Population"), account.ranking)
        first, *rest = (item for item in offered.items() if item[0] != CHAIN)
        return dict([first, (SEARCH, Panel(tr(account.method.title), draw)), *rest])
