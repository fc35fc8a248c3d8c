"""An experiment is a value: everything needed to start a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.errors import UserError
from nnviz.core.hand_problem import Goal
from nnviz.core.kind import Better, Kind
from nnviz.core.settings import Number, Settings, checked, defaults
from nnviz.core.text import Phrase, tr
from nnviz.data.characters import prepare_characters
from nnviz.data.differencing import DIFFERENCING
from nnviz.data.preparation import PREPARATION, Prepared, prepare
from nnviz.data.reading import from_python, read_held_out, read_table
from nnviz.data.series import prepare_ordered
from nnviz.data.source import SOURCES, checked_data, load_table
from nnviz.data.splitting import SPLITTING, Split
from nnviz.data.table import Table
from nnviz.data.text import prepare_text
from nnviz.engine import own_networks
from nnviz.evaluation.evaluation import METRICS
from nnviz.models.catalogue import CATALOGUE, USUAL, bundled_kind

PATHS = ("file", "target_file", "test_file", "test_target_file")  # the keys of [data] that name a file
_TEST_SET = {"test_file", "test_target_file", "test_fraction"}
_AFTER_READING = {*_TEST_SET, *(setting.key for setting in (*PREPARATION, *SPLITTING, *DIFFERENCING))}
_COLUMN_OPTIONS = {"target", "ignore", "use", "as_category", "as_number"}
SEED = Number(
    "seed",
    Phrase("Seed"),
    0,
    Phrase("Decides the initial weights, the split and the order of the rows."),
    low=0,
    high=2**53,
    whole=True,
    usual=(0, 1, 2, 3, 4),
)


class FileNeeded(UserError):
    """The rows in hand are not enough, and their file is no longer where it was."""

    path = ""

    @classmethod
    def at(cls, path: str) -> "FileNeeded":
        error = cls(tr("This needs the file “{path}”, which is no longer there.", path=path))
        error.path = path
        return error


class OutsideFile(NamedTuple):
    """A file that a document reads from outside its own folder, and that the user has not named."""

    key: str  # of [data]
    path: Path  # where the key's value leads, if it is a link or a folder that holds one
    document: Path


def model_names() -> list[str]:
    return [*CATALOGUE, *own_networks.names()]


def model_named(name: str) -> str | None:
    """Return the network of this name, in any letter case."""
    return next((known for known in model_names() if known.lower() == name.lower()), None)


def kinds() -> dict[str, Kind]:
    """Return the bundled networks, then those of the user's own that work."""
    return {name: bundled_kind(name) for name in CATALOGUE} | own_networks.survey()[0]


@dataclass(frozen=True)
class Experiment:
    """A network, its data, its settings and a seed."""

    model: str
    data: Settings = field(default_factory=dict)
    settings: Settings = field(default_factory=dict)  # only those that the user chose
    seed: int = 0
    parameters: Mapping[str, Any] = field(default_factory=dict)  # set by hand
    # The rows themselves, once read. They are then the truth, wherever their file has gone.
    table: Table | None = None
    test_table: Table | None = None
    outside_files: tuple[OutsideFile, ...] = field(default=(), compare=False)
    goal: Goal | None = field(default=None, compare=False)  # what it asks for, if it is a hand problem

    @property
    def kind(self) -> Kind:
        return bundled_kind(self.model) if self.model in CATALOGUE else own_networks.kind_named(self.model)

    @property
    def needs(self) -> Needs:
        """What the network asks of its data, under these settings."""
        kind = self.kind
        return kind.variant_needs(self.settings) if kind.variant_needs else kind.needs

    def better(self, metric: str) -> Better:
        """Return which values of a metric are good for this network."""
        if declared := self.kind.better(metric) or METRICS.get(metric):
            return declared
        return "neither" if self.model in CATALOGUE else own_networks.direction_by_name(metric)

    def with_settings(self, changes: Settings) -> "Experiment":
        """Return it with other settings. A key "data.x" changes x in [data], and None restores a default."""
        data = {key.removeprefix("data."): value for key, value in changes.items() if key.startswith("data.")}
        own = {key: value for key, value in changes.items() if not key.startswith("data.") and key != SEED.key}
        changed = replace(self, settings=_merged(self.settings, own), seed=changes.get(SEED.key, self.seed))
        return changed.with_data(data) if data else changed

    def with_data(self, changes: Settings) -> "Experiment":
        """Return it with other options of [data]. A new source leaves the old one's options behind."""
        if any(key in changes for key in SOURCES):
            return replace(self, data=_merged({}, changes), table=None, test_table=None, outside_files=())
        if changes.get("test_fraction") is not None:  # the later choice of held-out rows replaces the earlier
            changes = {"test_file": None, **changes}
        if "test_file" in changes:
            changes = {"test_target_file": None, **changes}
        if changes.keys() & _TEST_SET:
            changes = {"folds": None, "fold": None, **changes}
        data, table = _merged(self.data, changes), self.table
        if table is not None and not changes.keys() <= _AFTER_READING:
            if self.lost_file:
                table = _read_again(table, self.data, data)
            elif any(key in self.data for key in SOURCES):
                table = None
            elif "target" in changes:
                table = table.with_target(changes["target"])
        test_table = None if changes.keys() & _TEST_SET else self.test_table
        outside_files = tuple(file for file in self.outside_files if file.key not in changes)
        return replace(self, data=data, table=table, test_table=test_table, outside_files=outside_files)

    @property
    def lost_file(self) -> str | None:
        """The path of the file that the rows in hand came from, if it is no longer there."""
        file = self.data.get("file")
        return file if self.table is not None and isinstance(file, str) and not Path(file).exists() else None

    def with_file(self, path: str | PathLike[str]) -> "Experiment":
        """Return the experiment with its file's new place, and with the same options."""
        return replace(self, data={**self.data, "file": str(Path(path).absolute())})

    def loaded(self) -> "Experiment":
        """Return it checked, and with its rows read."""
        kind, data = self.kind, checked_data(self.data)
        if self.table is None and not any(key in data for key in SOURCES):
            data["name"] = kind.datasets[0]
        settings, seed = checked(kind.settings, self.settings), SEED.check(self.seed)
        table = load_table(data, kind.needs.text, bool(kind.needs.context)) if self.table is None else self.table
        test_table = self.test_table
        if kind.needs.text and "test_file" in data:
            raise UserError(tr("A text takes no “test_file”. Use “test_fraction” to make its end the test set."))
        if self.table is None and "file" in data and not kind.needs.text and not data.keys() & _TEST_SET:
            test_table = read_held_out(Path(data["file"]), data, table)
        if "test_file" in data and (test_table is None or (self.table is None and _lacks_cells(test_table, table))):
            options = {**spelling(data), "target_file": data.get("test_target_file")}
            test_table = read_table(Path(data["test_file"]), options, like=table)
        return replace(self, data=data, settings=settings, seed=seed, table=table, test_table=test_table)

    def prepared(self, saved: Split | None = None) -> Prepared:
        """Return its rows split, encoded and scaled for its network. A `saved` split is used as it is."""
        assert self.table is not None
        if self.needs.context and ("name" in self.data or not self.table.exact):
            prepared = prepare_characters(self.table, self.data, self.needs.context)
        elif self.kind.needs.text and not self.needs.context:
            prepared = prepare_text(self.table, self.data)
        else:
            how = prepare_ordered if self.kind.needs.ordered else prepare
            settings = defaults(self.kind.settings) | dict(self.settings)
            validation = self.kind.validation(settings)
            prepared = how(self.table, self.test_table, self.data, self.needs, self.seed, saved, validation)
        if "folds" in self.data and (prepared.data.clock or prepared.data.words):
            raise UserError(tr("A series or a text cannot be cut into folds: the order of its rows matters."))
        return prepared

    def resolved(self, prepared: Prepared) -> dict[str, Any]:
        """Return every setting: the user's, else what suits the data, else the plain default."""
        settings = self._suited_to(prepared.data)
        if self.parameters and not self._fits(prepared.data, settings):
            return self._suited_to(replace(prepared.data, worked=True))
        return settings

    def _suited_to(self, data: Dataset) -> dict[str, Any]:
        kind = self.kind
        implied = kind.implied({name: np.array(values, object) for name, values in self.parameters.items()})
        given = checked(kind.settings, implied) | dict(self.settings)
        return defaults(kind.settings) | dict(kind.suggest(data, given)) | given

    def _fits(self, data: Dataset, settings: Settings) -> bool:
        """Return whether the parameters set by hand have the shapes of the network that these settings give."""
        with np.errstate(all="ignore"):
            own = self.kind.model(data, settings, np.random.default_rng(0)).parameters
        given = {name: np.array(values, object).shape for name, values in self.parameters.items()}
        return all(name in own and own[name].shape == shape for name, shape in given.items())


def _blank_columns(table: Table) -> list[int]:
    """Return the places of the ignored columns that have no cells, as those that a saved run leaves out."""
    return [place for place in table.having("ignored") if np.isnan(table.cells[:, place]).all()]


def _lacks_cells(test_table: Table, table: Table) -> bool:
    used = {test_table.place(column.name) for column in table.columns if column.role != "ignored"}
    return not used.isdisjoint(_blank_columns(test_table))


def _read_again(table: Table, before: Settings, data: Settings) -> Table:
    """Return the rows in hand with other roles and kinds, as reading their lost file with `data` would give them."""
    options = {key: value for key, value in checked_data(data).items() if key in _COLUMN_OPTIONS}
    blank = _blank_columns(table)
    wanted = table.with_target(options["target"]).having("target") if "target" in options else []
    wanted += map(table.find, options.get("use", ()))
    wanted += set(map(table.find, before.get("ignore", ()))) - set(map(table.find, options.get("ignore", ())))
    changed = {key for key in (*before, *data) if before.get(key) != data.get(key)}
    if changed - _COLUMN_OPTIONS - _AFTER_READING or set(wanted) & set(blank) or table.image or table.is_text:
        raise FileNeeded.at(data["file"])
    options["ignore"] = [*options.get("ignore", ()), *(table.columns[place].name for place in blank)]
    again = from_python({c.name: table.values(k) for k, c in enumerate(table.columns)}, options=options)
    columns = (replace(new, unit=old.unit) for new, old in zip(again.columns, table.columns, strict=True))
    return replace(again, title=table.title, columns=tuple(columns))


def suited_model(table: Table, current: str) -> str:
    """Return the current network if it can take the table, or else the usual one for such data."""
    targets = [table.columns[place] for place in table.having("target")]
    task = "unlabelled"
    if targets:
        task = "classification" if targets[0].categories else "regression"
    return current if task in Experiment(current).kind.needs.tasks else USUAL[task]


def model_for_images(current: Experiment) -> str:
    """Return the current network if it already learns from pictures, or else the usual one for them."""
    return current.model if current.table and current.table.image else USUAL["images"]


def spelling(data: Settings) -> Settings:
    """Return the reading options that further files share with the training table."""
    return {key: data[key] for key in ("decimal", "as_number") if key in data}


def _merged(old: Settings, changes: Settings) -> dict[str, Any]:
    return {key: value for key, value in {**old, **changes}.items() if value is not None}
