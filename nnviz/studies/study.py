"""A study is a value: the experiments to compare, and how often to repeat each."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from nnviz.core.edits import Act
from nnviz.core.errors import UserError, unknown
from nnviz.core.kind import Better
from nnviz.core.limits import Limit
from nnviz.core.settings import Number, Setting
from nnviz.core.text import LANGUAGES, Phrase, tr, translations
from nnviz.core.words import Words
from nnviz.data.source import DATA_SETTINGS
from nnviz.data.splitting import FOLDS
from nnviz.engine.experiment import Experiment
from nnviz.engine.stepper import Event

RUNS = Limit(2_000, Phrase("runs in a study"))
ARMS = Limit(100, Phrase("variants in a study"))
SEEDS = Number(
    "seeds",
    Phrase("Seeds"),
    1,
    Phrase("How many times each variant is run, each time from another random start."),
    low=1,
    high=RUNS.most,
    whole=True,
    usual=(1, 5, 10, 25),
)
NO_WORDS = Words({})
Sweep = tuple[str, Sequence[Any]]  # a setting, or data.KEY, and its values


@dataclass(frozen=True)
class Arm:
    """One line of the comparison."""

    label: Words
    experiment: Experiment
    value: Any = None  # of the swept setting
    name: Words = NO_WORDS  # the label less the swept value, which the arms of one series share


class Trial(NamedTuple):
    """One run of a study, before it is trained."""

    arm: int  # its place in `Study.arms`
    seed: int
    fold: int | None  # from 1
    experiment: Experiment


@dataclass(frozen=True, kw_only=True)
class Study:
    """Arms to compare, each run once for every seed and fold."""

    arms: tuple[Arm, ...]
    name: str = ""
    title: Words = NO_WORDS
    question: Words = NO_WORDS
    finding: Words = NO_WORDS
    order: float = 0
    seeds: int = 1  # how many, counting up from each experiment's own
    folds: int = 0  # 0 is no cross-validation
    sweep: str = ""  # the swept key
    metric: str = ""  # the one whose curve is drawn; by default the first that every arm measures
    columns: tuple[str, ...] = ()  # more metrics for the table
    claims: tuple[Mapping[str, Any], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "seeds", SEEDS.check(self.seeds))
        object.__setattr__(self, "folds", self.folds and FOLDS.check(self.folds))
        if not self.arms:
            raise UserError(tr("A study needs at least one experiment."))
        ARMS.check(len(self.arms))
        RUNS.check(self.count)
        labels = [str(arm.label) for arm in self.arms]
        for label in labels:
            if labels.count(label) > 1:
                raise UserError(tr("Two variants are both called “{label}”.", label=label))

    @classmethod
    def of(
        cls,
        experiments: Mapping[str, Experiment] | Iterable[tuple[str | Words, Experiment]],
        *,
        sweep: Sweep | None = None,
        **fields: Any,
    ) -> Self:
        """Return a study of each experiment at each swept value. `fields` are `seeds`, `folds` and so on."""
        pairs = experiments.items() if isinstance(experiments, Mapping) else experiments
        named = [(_words(name), experiment) for name, experiment in pairs]
        fields |= {key: _words(fields[key]) for key in ("title", "question", "finding") if key in fields}
        if sweep is None:
            return cls(arms=tuple(Arm(name, experiment, None, name) for name, experiment in named), **fields)
        key, values = sweep
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise UserError(tr("The sweep of “{key}” needs a list of values, such as [0.1, 0.5].", key=key))
        ARMS.check(len(named) * len(values))
        arms = []
        for name, experiment in named:
            with naming_arm(name if len(named) > 1 else NO_WORDS):
                setting = swept_setting(experiment, key)
                for value in map(setting.check, values):
                    label = _swept_label(name if len(named) > 1 else NO_WORDS, setting, value)
                    arms.append(Arm(label, experiment.with_settings({key: value}), value, name))
        return cls(arms=tuple(arms), sweep=key, **fields)

    @property
    def count(self) -> int:
        """The number of runs in all."""
        return len(self.arms) * self.seeds * max(self.folds, 1)

    def varied(self, **fields: Any) -> Self:
        """Return it with other `seeds`, `folds` or `metric`, less any text that was true only of the former runs."""
        changed = {key: value for key, value in fields.items() if value != getattr(self, key)}
        if not changed:
            return self
        fits = all(self._question_survives(key, value) for key, value in changed.items())
        return replace(self, question=self.question if fits else NO_WORDS, finding=NO_WORDS, claims=(), **changed)

    def _question_survives(self, key: str, value: Any) -> bool:
        former = getattr(self, key)
        if key == "metric":
            return not self.folds  # or it would choose by something else
        if key == "folds" and not (former and value):
            return False  # other rows are held out
        # A question that spells the number out, with no placeholder, would state the former one.
        spelt = re.compile(rf"(?<![0-9.,]){former}(?![0-9]|[.,][0-9])")
        texts = self.question.versions.values()
        return former == 1 or all(f"{{{key}}}" in text or not spelt.search(text) for text in texts)

    @property
    def question_text(self) -> str:
        return self._filled(self.question)

    @property
    def finding_text(self) -> str:
        return self._filled(self.finding)

    def _filled(self, words: Words) -> str:
        # Not `format`: any other braces are the author's own text.
        return str(words).replace("{seeds}", str(self.seeds)).replace("{folds}", str(self.folds))

    def better(self, metric: str) -> Better:
        """Return which values of a metric are good, if the arms' networks agree on that."""
        declared = {arm.experiment.better(metric) for arm in self.arms}
        return declared.pop() if len(declared) == 1 else "neither"

    def loaded(self) -> Self:
        """Return it with every arm's settings checked and its rows read. Arms with the same data share them."""
        arms: list[Arm] = []
        for arm in self.arms:
            experiment = arm.experiment
            with naming_arm(arm.label):
                for earlier, read in zip(self.arms, arms, strict=False):
                    if experiment.table is None and _same_rows(earlier.experiment, experiment):
                        rows = read.experiment
                        experiment = replace(experiment, data=rows.data, table=rows.table, test_table=rows.test_table)
                arms.append(replace(arm, experiment=experiment.loaded()))
        return replace(self, arms=tuple(arms))

    def trials(self) -> list[Trial]:
        """Return every run, arm by arm."""
        # One split serves all the seeds, or one seed's held-out rows would be in another's folds.
        first = self.arms[0].experiment
        split = {"folds": self.folds, "split_seed": first.data.get("split_seed", first.seed)}
        trials = []
        for place, arm in enumerate(self.arms):
            for seed in range(arm.experiment.seed, arm.experiment.seed + self.seeds):
                for fold in range(1, self.folds + 1) or [None]:
                    data = {**arm.experiment.data, **split, "fold": fold} if fold else arm.experiment.data
                    trials.append(Trial(place, seed, fold, replace(arm.experiment, seed=seed, data=data)))
        return trials


def repeatable(experiment: Experiment, events: Iterable[Event]) -> Experiment:
    """Return a run's experiment for a new study, or refuse one that the run's events keep from being repeated."""
    if any(isinstance(event.change, Act) and not event.step for event in events):
        raise UserError(tr("A study cannot repeat what was drawn or placed on a figure. Put it in the data instead."))
    # A run opened from a study is one of its folds, and the new study will have folds of its own or none.
    return replace(experiment, data={k: v for k, v in experiment.data.items() if k not in ("folds", "fold")})


@contextmanager
def naming_arm(label: Words) -> Iterator[None]:
    """Add the arm's label to any mistake that is found meanwhile."""
    try:
        yield
    except UserError as error:
        if not str(label):
            raise
        raise UserError(tr("In “{label}”: {message}", label=str(label), message=str(error))) from None


def swept_setting(experiment: Experiment, key: str) -> Setting:
    """Return the setting, or the option of the data, that a sweep's key names."""
    if key == "seed":
        raise UserError(tr("The seed is not swept. Say how many with “seeds”."))
    known = {s.key: s for s in experiment.kind.settings} | {f"data.{s.key}": s for s in DATA_SETTINGS}
    if key not in known:
        raise unknown(tr("setting"), key, known)
    return known[key]


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _words(text: str | Words) -> Words:
    return text if isinstance(text, Words) else Words({"en": str(text)})


def _swept_label(name: Words, setting: Setting, value: Any) -> Words:
    versions = {}
    for code in LANGUAGES:
        own = name.versions.get(code, next(iter(name.versions.values()), "")).strip()
        swept = f"{translations(code).get(setting.label, setting.label)} = {value_text(value)}"
        versions[code] = f"{own} · {swept}" if own else swept
    return Words(versions)


def _same_rows(one: Experiment, other: Experiment) -> bool:
    return one.table is None and (one.model, one.data) == (other.model, other.data)
