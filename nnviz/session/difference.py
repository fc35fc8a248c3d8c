"""The one difference between two runs: making it, keeping it through an edit, and naming it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN
from nnviz.core.settings import EPOCHS, REDUCTION, Setting, Settings, Several, as_shown, checked
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.builtin import builtin
from nnviz.data.source import DATA_SETTINGS, checked_data
from nnviz.engine.experiment import PATHS, SEED, Experiment
from nnviz.engine.run import Run
from nnviz.session.frame import SIDES
from nnviz.session.parameter_names import frozen_in_any_notation

MODEL, DATA = "model", "data.name"  # the keys for another network, and for another data set
NETWORK_LABEL, DATA_LABEL = Phrase("Network"), Phrase("Data set")
_FOR_ANY_DATA = ("scale", "shuffle", "test_fraction")


def flat_changes(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return a lesson's table of changes with flat keys, such as "data.name"."""
    changes = dict(table)
    if isinstance(changes.get("data"), dict):
        changes |= {f"data.{key}": value for key, value in changes.pop("data").items()}
    return changes


def read_changes(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return a lesson's `versus`, checked and with flat keys."""
    changes = flat_changes(table)
    if not isinstance(changes.get(MODEL, ""), str):
        raise UserError(tr('An experiment needs a model, such as: model = "mlp"'))
    if any(f"data.{key}" in changes for key in (*PATHS, "inputs")):
        raise UserError(tr("The second run can have other data only from a bundled set, given by “data.name”."))
    return changes


def check_changes(experiment: Experiment, changes: Settings) -> None:
    """Refuse changes that the experiment cannot take, without reading its data."""
    other = varied(experiment, changes)
    checked(other.kind.settings, other.settings)
    SEED.check(other.seed)
    checked_data(other.data)
    if DATA in changes:
        builtin(changes[DATA])


def varied(experiment: Experiment, changes: Settings) -> Experiment:
    """Return the experiment with these changes. Another network starts from its own defaults."""
    changes = dict(changes)
    if (model := changes.pop(MODEL, experiment.model)) != experiment.model:
        experiment = replace(experiment, model=model, settings={}, parameters={})
    if DATA in changes:
        changes = {f"data.{key}": experiment.data.get(key) for key in _FOR_ANY_DATA} | changes
    return experiment.with_settings(changes)


def own_side(run: Run, keys: Collection[str]) -> Experiment:
    """Return what the run would start again from, with its side of the difference written out."""
    return run.as_experiment().with_settings({key: run.settings[key] for key in keys if key in run.settings})


def _values(experiment: Experiment) -> dict[str, Any]:
    data = {f"data.{key}": value for key, value in experiment.data.items()}
    return {**experiment.settings, **data, SEED.key: experiment.seed, MODEL: experiment.model}


def like(template: Experiment, side: Experiment, keys: Collection[str]) -> Experiment:
    """Return the template, with the values that `side` has for these keys and the weights that it has by hand."""
    made = replace(template, parameters=side.parameters)
    if MODEL in keys:
        made = replace(made, model=side.model, settings=side.settings)
    if DATA in keys:
        shared = {key: made.data.get(key) for key in _FOR_ANY_DATA if made.data.get(key) != side.data.get(key)}
        made = replace(made, data=side.data, table=side.table, test_table=side.test_table).with_data(shared)
    values = _values(side)
    return made.with_settings({key: values.get(key) for key in keys if key not in (MODEL, DATA)})


def _in_use(run: Run) -> set[str]:
    """Return the keys of the settings that bear on the run, given its others."""
    values = run.settings
    keys = {each.key for each in run.kind.settings if each.applies_beside(values)}
    return keys - {REDUCTION.key} if values.get("batch_size") == 1 else keys  # one row's sum is its mean


def _unequal(a: Run, b: Run) -> list[str]:
    """Return the keys of the settings that bear on two runs of one network, and differ."""
    first, second = a.settings, b.settings
    unequal = [key for key in first if first[key] != second[key]]
    return [key for key in unequal if key in _in_use(a) & _in_use(b)]


def matched(second: Run, first: Run, keys: Collection[str]) -> Settings:
    """Return the first run's settings where the second's defaults have drifted from them, following the difference."""
    if second.kind is not first.kind or second.data.task != first.data.task:
        return {}
    return {key: first.settings[key] for key in _unequal(first, second) if key not in keys}


def shared_settings(settings: Settings, keys: Collection[str]) -> Settings:
    """Return those of one run's new settings that the other run must take too."""
    if MODEL in keys:
        return {key: value for key, value in settings.items() if key == EPOCHS.key and key not in keys}
    return {key: value for key, value in settings.items() if key not in keys}


def value_in_words(setting: Setting, value: Any) -> str:
    """Return a setting's value. The sizes of layers say what they count, or they would be read as counts of layers."""
    if not (isinstance(setting, Several) and setting.item.key == "units" and value):
        return as_shown(setting, value)
    return tr("1 unit") if value == [1] else tr("{sizes} units", sizes=" + ".join(map(str, value)))


def _value(run: Run, key: str) -> tuple[str, str]:
    """Return the label of a setting, and the run's value of it in words."""
    if key == MODEL:
        return tr(NETWORK_LABEL), tr(run.kind.title)
    if key == DATA:
        return tr(DATA_LABEL), shown(run.prepared.table.title)
    if key == FROZEN.key and key in run.settings:
        return tr(FROZEN.label), frozen_in_any_notation(run.settings[key], run.model.parameters)
    declared: dict[str, Setting] = {each.key: each for each in (*run.kind.settings, SEED)}
    declared |= {f"data.{each.key}": each for each in DATA_SETTINGS}
    values = {**run.settings, SEED.key: run.experiment.seed, "data.shuffle": run.data.shuffle}
    values |= {f"data.{name}": value for name, value in run.experiment.data.items()}
    if key not in declared:
        return key.removeprefix("data."), shown(str(values.get(key, "–")))
    value = values.get(key, declared[key].default)
    return tr(declared[key].label), tr("Automatic") if value is None else shown(value_in_words(declared[key], value))


def differences(a: Run, b: Run, keys: Collection[str]) -> list[tuple[str, str, str]]:
    """Return the label of each thing that the runs differ in now, with A's value and B's."""
    if a.kind is b.kind:
        keys = dict.fromkeys([*keys, *_unequal(a, b)])
    else:  # each network has settings of its own
        keys = [key for key in keys if key not in a.settings and key not in b.settings]
    found = [(*_value(a, key), _value(b, key)[1]) for key in keys]
    return [(label, first, second) for label, first, second in found if first != second]


def titles(a: Run, b: Run, keys: Collection[str]) -> tuple[str, str]:
    """Return a title for A and for B, which is its side of the difference."""
    found, unlabelled = differences(a, b, keys), (tr(NETWORK_LABEL), tr(DATA_LABEL))

    def title(place: int) -> str:
        parts = [
            values[place] if label in unlabelled else tr("{label}: {value}", label=label, value=values[place])
            for label, *values in found
        ]
        return " · ".join([SIDES[place], *parts])

    return title(0), title(1)


def in_words(a: Run, b: Run, keys: Collection[str]) -> str:
    """Return a sentence that names the difference."""
    parts = [
        tr("{label}, {a} against {b}", label=label, a=first, b=second)
        for label, first, second in differences(a, b, keys)
    ]
    if not parts:
        return tr("The two runs are now set alike.")
    if len(parts) > 1:
        listed = reduce(lambda first, second: tr("{first}; {second}", first=first, second=second), parts)
        return tr("The differences: {differences}.", differences=listed)
    return tr("The one difference: {difference}.", difference=parts[0])
