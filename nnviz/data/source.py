"""An experiment's `[data]`: where the rows come from, and the options for reading and preparing them."""

from pathlib import Path
from typing import Any

from nnviz.core.errors import UserError, unknown
from nnviz.core.settings import Setting, Settings, Several, Text, checked
from nnviz.core.text import Phrase, tr
from nnviz.data import builtin
from nnviz.data.characters import read_lines
from nnviz.data.differencing import DIFFERENCING
from nnviz.data.preparation import PREPARATION
from nnviz.data.reading import READING, read_table
from nnviz.data.series import SEQUENCE
from nnviz.data.sets.entry import NOISE, SIZE
from nnviz.data.splitting import SPLITTING
from nnviz.data.stored import is_stored
from nnviz.data.table import Table
from nnviz.data.text import is_typed_text, read_text, typed_text
from nnviz.data.typed import IMAGE, typed_table, with_image

_NAME = Text("name", Phrase("Data set"), "", Phrase("A bundled data set."))
DATA_SETTINGS: tuple[Setting, ...] = (
    _NAME,
    Text("file", Phrase("File"), "", Phrase("A table, relative to the experiment file.")),
    Text("test_file", Phrase("Test file"), "", Phrase("A second table, used as the test set.")),
    Text("test_target_file", Phrase("Test target file"), "", Phrase("The targets of the rows in “test_file”.")),
    Several("columns", Phrase("Names"), [], Phrase("Names for typed columns."), item=_NAME, most=5000),
    IMAGE,
    SIZE,
    NOISE,
    *READING,
    *PREPARATION,
    *SPLITTING,
    SEQUENCE,
    *DIFFERENCING,
)
SOURCES = ("name", "file", "inputs")
_TYPED = ("inputs", "targets")


def checked_data(given: Settings) -> dict[str, Any]:
    keys = [*_TYPED, *(setting.key for setting in DATA_SETTINGS)]
    for key in given:
        if key not in keys:
            raise unknown(tr("key in [data]"), key, keys)
    if sum(key in given for key in SOURCES) > 1:
        raise UserError(tr("[data] takes only one of “name”, “file” and “inputs”."))
    if "targets" in given and "inputs" not in given:
        raise UserError(tr("[data] has “targets” but no “inputs”."))
    if "test_target_file" in given and "test_file" not in given:
        raise UserError(tr("[data] has “test_target_file” but no “test_file”."))
    if "fold" in given and "folds" not in given:
        raise UserError(tr("[data] has “fold” but no “folds”."))
    # Their shapes, and the range of a size, are checked where the rows are made.
    later = {key: given[key] for key in (*_TYPED, "size") if key in given}
    return checked(DATA_SETTINGS, {k: v for k, v in given.items() if k not in later}) | later


def named_source(name_or_file: str) -> dict[str, str]:
    """Return what `--data` means: a bundled set's name, or else a file."""
    path = Path(name_or_file)
    if name_or_file.lower() in builtin.BUILTIN and not path.is_file():
        return {"name": name_or_file.lower()}
    if path.exists() or path.suffix[1:].isalpha() or len(path.parts) > 1:
        return {"file": str(path.absolute())}
    raise unknown(tr("data set"), name_or_file, builtin.BUILTIN)


def load_table(options: Settings, text: bool = False, by_characters: bool = False) -> Table:
    """Return the table that the options name: from a file, typed, or bundled."""
    table = _source_table(options, text, by_characters)
    return with_image(table, options[IMAGE.key]) if options.get(IMAGE.key) else table


def _source_table(options: Settings, text: bool, by_characters: bool) -> Table:
    controls = {key: options[key] for key in ("size", "noise") if key in options}
    if controls and not ("name" in options and builtin.builtin(options["name"]).controls):
        raise UserError(tr("“size” and “noise” apply only to generated data."))
    if "file" in options:
        path = Path(options["file"])
        if by_characters and not is_stored(path):
            return read_lines(options)
        return (read_text if text and not is_stored(path) else read_table)(path, options)
    if text and is_typed_text(options.get("inputs")):
        return read_lines(options) if by_characters else typed_text(options)
    if "inputs" in options:
        table = typed_table(options["inputs"], options.get("targets"), options.get("columns"))
    else:
        table = builtin.load(options["name"], controls)
    allowed = ["target", "ignore", "use"]
    if "inputs" in options:
        allowed += ["as_number", "as_category"]
    for key in (setting.key for setting in READING):
        if key in options and key not in allowed:
            raise UserError(tr("“{key}” applies only to a file.", key=key))
    return table.with_options(options)
