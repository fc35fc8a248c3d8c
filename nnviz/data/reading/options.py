"""What a user can say about how a table is read. Whatever is left unsaid is worked out from the table."""

from typing import Any

from nnviz.core import limits
from nnviz.core.settings import Flag, Number, Setting, Settings, Several, Text, checked
from nnviz.core.text import Phrase, tr

_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "point": ".", "dot": "."}


class SeparatorSetting(Text):
    def accept(self, value: Any) -> Any:
        mark = _WORDS.get(value.lower(), value) if isinstance(value, str) else ""
        return mark if len(mark) == 1 and mark not in '"\r\n\0' else None

    def expected(self) -> str:
        return tr("one character, or comma, semicolon, tab or space")


class DecimalMark(SeparatorSetting):
    def accept(self, value: Any) -> Any:
        return mark if (mark := super().accept(value)) in (".", ",") else None

    def expected(self) -> str:
        return tr("point or comma")


class Names(Text):
    """One column's name, or a list of several."""

    def accept(self, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return super().accept(value)
        names = [Text.accept(self, each) for each in value]
        if not names or None in names:
            return None
        return names if len(names) > 1 else names[0]

    def expected(self) -> str:
        return tr("a column's name or number, or a list of them")


TARGET = Names(
    "target", Phrase("Target"), "", Phrase("The column to predict, by name or number; a list of several; or “none”.")
)
_COLUMN = Text("column", TARGET.label, "", TARGET.help)
IMAGE_SIZE = Number(
    "image_size",
    Phrase("Picture size"),
    32,
    Phrase("A folder's pictures are shrunk until their longer side has at most this many pixels."),
    low=2,
    high=70,
    whole=True,
)


def _columns(key: str, label: Phrase, help: Phrase) -> Several:
    return Several(key, label, [], help, item=_COLUMN, most=limits.TABLE_COLUMNS.most)


READING: tuple[Setting, ...] = (
    TARGET,
    Text("target_file", Phrase("Target file"), "", Phrase("A second file, with the target of each row.")),
    Text("sheet", Phrase("Sheet"), "", Phrase("A workbook's sheet, by name or number; or arrays, as in “X + y”.")),
    Flag("transpose", Phrase("Samples in columns"), False, Phrase("Whether each column of the file is one sample.")),
    Flag("header", Phrase("Header row"), True, Phrase("Whether the first row of the table names the columns.")),
    Text("encoding", Phrase("Text encoding"), "", Phrase("Such as utf-8, gb18030 or big5.")),
    SeparatorSetting("separator", Phrase("Separator"), "", Phrase("What stands between the cells of a row.")),
    DecimalMark("decimal", Phrase("Decimal mark"), "", Phrase("Decides what 1,234 and 1.234 mean.")),
    _columns("ignore", Phrase("Ignore"), Phrase("Columns to leave out, by name or number.")),
    _columns("use", Phrase("Use"), Phrase("Columns to use as inputs, whatever they look like.")),
    _columns("as_category", Phrase("As categories"), Phrase("Columns whose values are categories.")),
    _columns("as_number", Phrase("As numbers"), Phrase("Columns of numbers; any other cell in them is missing.")),
    IMAGE_SIZE,
)


def reading_options(options: Settings) -> dict[str, Any]:
    """Return the options of `[data]` that concern reading, checked."""
    return checked(READING, {s.key: options[s.key] for s in READING if options.get(s.key) not in (None, "")})
