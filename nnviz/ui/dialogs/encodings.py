"""The text encodings that the dialogs offer."""

from nnviz.core.text import tr


def encoding_names() -> dict[str, str]:
    """Return each encoding's name on screen, by its name in Python."""
    return {
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "gb18030": tr("Simplified Chinese (GBK)"),
        "big5": tr("Traditional Chinese (Big5)"),
        "cp1252": tr("Western European"),
        "shift_jis": tr("Japanese (Shift JIS)"),
    }
