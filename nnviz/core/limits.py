"""The sizes past which nnviz refuses at once."""

from typing import NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr


class Limit(NamedTuple):
    most: int
    what: Phrase

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise UserError(
                tr(
                    "Too many {what}: {amount}, and the limit is {most}.",
                    what=self.what,
                    amount=f"{int(amount):,}",
                    most=f"{self.most:,}",
                )
            )


TABLE_BYTES = Limit(200_000_000, Phrase("bytes in a table"))
TABLE_ROWS = Limit(1_000_000, Phrase("rows"))
TABLE_COLUMNS = Limit(5_000, Phrase("columns"))
ENCODED_VALUES = Limit(50_000_000, Phrase("values after encoding"))
PARAMETERS = Limit(10_000_000, Phrase("parameters"))
BATCH_VALUES = Limit(30_000_000, Phrase("unit outputs in one batch"))
RUN_BYTES = Limit(2_000_000_000, Phrase("bytes in a saved run"))
LESSON_BYTES = Limit(1_000_000_000, Phrase("bytes in a packed lesson"))
LESSON_FILES = Limit(2_000, Phrase("files in a packed lesson"))
TIMELINE_BYTES = 256_000_000
