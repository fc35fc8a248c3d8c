"""Guesses the role of each column that the user has said nothing about, with a note on each guess."""

from dataclasses import dataclass, field

from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading import dates, leaks, names, roles
from nnviz.data.reading.columns import Parsed
from nnviz.data.table import Role

_MOST_NOTES = 20


@dataclass
class Guess:
    """The guesses about one table. Columns are given by their places."""

    header: list[str] | None
    titles: list[str]
    columns: list[Parsed]
    given: dict[int, Role]
    declared: set[int]  # the columns whose kind was given
    numbers: set[int]  # of those, the ones that hold numbers
    reasons: dict[int, Note] = field(default_factory=dict)  # why each column is set aside
    notes: list[str] = field(default_factory=list)

    def roles(self, find_target: bool) -> dict[int, Role]:
        """Return the roles of the columns that are not plain inputs, and fill in the notes."""
        free = [k for k in range(len(self.columns)) if k not in self.given]
        named = roles.named_target(self.columns, self.titles, free) if find_target and len(self.columns) > 1 else None
        suspects = [k for k in free if k != named and self._is_suspect(k, labelled=named is not None)]
        if not find_target:
            targets = [k for k, role in self.given.items() if role == "target"]
        else:
            targets = [named] if named is not None else self._placed_targets(suspects)
        rest = self._inputs(*targets, *suspects)
        if find_target and not targets and len(rest) == 1:  # it may become the target, and then needs an input
            suspects = [k for k in suspects if k == 0 or self.columns[k].categories is not None]
        for k in suspects if rest else ():  # a lone input is no id
            if k not in targets:
                self._set_aside(k, _ID, _TO_USE)
        self._set_leaks_aside(targets)
        self.notes[:0] = [note for _, note in sorted(self.reasons.items())[:_MOST_NOTES]]
        guessed: dict[int, Role] = dict.fromkeys(self.reasons, "ignored")
        guessed |= dict.fromkeys(targets, "target")
        return guessed | self.given

    def doubts(self) -> list[str]:
        """Return notes on inputs that may give the answer away, where the roles are fixed, as those of X and y are."""
        self._set_leaks_aside([k for k, role in self.given.items() if role == "target"])
        serial = [k for k in self._inputs() if self._looks_like_id(k) and self.columns[k].whole]
        places = sorted({*self.reasons, *serial} - set(self.given))[:_MOST_NOTES]
        return self.notes + [Note(tr(_DOUBT, column=self.titles[k]), tr(_TO_IGNORE)) for k in places]

    def _set_aside(self, place: int, reason: Phrase, remedy: Phrase | None = None, **fields: str) -> None:
        self.reasons[place] = Note(tr(reason, column=self.titles[place], **fields), tr(remedy) if remedy else "")

    def _inputs(self, *without: int) -> list[int]:
        left_out = {*self.reasons, *without}
        return [k for k in range(len(self.columns)) if self.given.get(k, "input") == "input" and k not in left_out]

    def _is_suspect(self, k: int, labelled: bool) -> bool:
        """Set the column aside if it plainly is no input. Otherwise return whether its cells look like ids."""
        column, title = self.columns[k], self.titles[k]
        if not len(column.present) and not column.problem:
            self._set_aside(k, _EMPTY)
        elif column.dated:
            self._set_aside(k, _DATES, _TO_COUNT_DAYS)
        elif k not in self.declared and len(column.categories or ()) > 2 and dates.are_periods(column.categories or ()):
            self._set_aside(k, _DATES, _TO_USE)
        elif names.says(names.REMARK, title) and column.categories is not None:
            self._set_aside(k, _REMARKS, _TO_USE)
        elif roles.is_named_id(column, title):
            # A last column “name” with few values is the label, as in some copies of the iris table.
            label = k == len(self.columns) - 1 and names.says(names.NAME, title) and not labelled
            if not (label and len(column.distinct) * 2 <= len(column.present)):
                self._set_aside(k, _ID, _TO_USE)
        else:
            return self._looks_like_id(k)
        return False

    def _looks_like_id(self, k: int) -> bool:
        name, others = None if self.header is None else self.header[k], self.columns[:k] + self.columns[k + 1 :]
        return k not in self.declared and roles.looks_like_id(self.columns[k], name, k == 0, others)

    def _placed_targets(self, suspects: list[int]) -> list[int]:
        """Return the targets where no column is named as one: by blank last rows, a one-hot block, or position."""
        inputs = self._inputs(*suspects)
        target = roles.placed_target(self.columns, self.header, inputs)
        if target is None and len(suspects) == 1 and len(self._inputs()) == 2:
            target = roles.placed_target(self.columns, self.header, self._inputs())
        plain = target is not None and names.says(names.LAST_TARGET, self.titles[target])
        if not plain and (blank := roles.blank_at_end(self.columns, inputs)):
            place, rows = blank
            if place != target and place not in self.given and (rows > 1 or target is None):
                self._tell(_BLANK, column=self.titles[place])
                return [place]
        parts = [k for k in inputs if names.says(names.TARGET_PART, self.titles[k])]
        ends = [] if plain else parts[-1:] + inputs[-1:]
        block = next(filter(None, (leaks.block_round(k, self.columns, self.header, inputs) for k in ends)), [])
        if block and self.given.keys().isdisjoint(block):
            return self._block_or_other(block, inputs)
        if block:  # the user has made an input of it
            target = self._outcome(block, inputs)
        return [] if target is None or target in self.given else [target]

    def _block_or_other(self, block: list[int], inputs: list[int]) -> list[int]:
        """Return the one-hot block, or the column that is plainly the target in its place."""
        first, last = self.titles[block[0]], self.titles[block[-1]]
        labelled = names.says(names.TARGET_PART, last)
        if not labelled and (other := self._outcome(block, inputs)) is not None:
            self._tell(_OTHER, column=self.titles[other], first=first, last=last)
            return [other]
        self._tell(_BLOCK, first=first, last=last)
        return block

    def _outcome(self, block: list[int], inputs: list[int]) -> int | None:
        free = [k for k in inputs if k not in block and k not in self.given]
        patterns = [names.OUTCOME] if roles.are_coordinates(self.titles) else [names.LAST_TARGET, names.OUTCOME]
        return next((k for pattern in patterns for k in reversed(free) if names.says(pattern, self.titles[k])), None)

    def _tell(self, guess: Phrase, **fields: str) -> None:
        self.notes.append(Note(tr(guess, **fields), tr(_TO_CHOOSE), informs=True))

    def _set_leaks_aside(self, targets: list[int]) -> None:
        """Set aside the inputs that give a target away, unless no input would be left."""
        block: list[int] = []
        for target in targets:
            if target in block:
                continue
            column, title, inputs = self.columns[target], self.titles[target], self._inputs(*targets)
            block = leaks.block_round(target, self.columns, self.header, sorted({*inputs, *targets}))
            found = dict.fromkeys(block, _SAME_BLOCK)
            if len(targets) == 1 and target not in self.numbers and roles.is_label(column, title):
                found = self._giveaways(target, inputs) | found
            found = {k: reason for k, reason in found.items() if k in inputs and k not in self.given}
            if len(found) < len(inputs):
                for k, reason in found.items():
                    self._set_aside(k, reason, _TO_USE, target=title)

    def _giveaways(self, target: int, inputs: list[int]) -> dict[int, Phrase]:
        """Return the inputs that only number the rows class by class, or rename the classes, each with its reason."""
        found = dict.fromkeys(leaks.row_numbers(self.columns[target], self.columns, inputs), _NUMBERS_ROWS)
        twins = leaks.renamings(self.columns[target], self.columns, inputs)
        if not twins or leaks.is_hand_sized([self.columns[k] for k in inputs]):
            return found
        if not names.says(names.TRAIT, self.titles[target]):
            twins = [k for k in twins if not names.says(names.TRAIT, self.titles[k])]
        return found | dict.fromkeys(twins, _RENAMES)


_EMPTY = Phrase("Column “{column}” is empty, so it is not an input.")
_REMARKS = Phrase("Column “{column}” holds remarks, so it is not an input.")
_DATES = Phrase("Column “{column}” holds dates, so it is not an input.")
_ID = Phrase("Column “{column}” looks like an id or a name, so it is not an input.")
_RENAMES = Phrase("Column “{column}” only repeats the classes of the target “{target}”, so it is not an input.")
_SAME_BLOCK = Phrase(
    "Column “{column}” and the target “{target}” are parts of one one-hot code, so it is not an input."
)
_DOUBT = Phrase("The input “{column}” looks like an id or a copy of the target, so the score may be too good.")
_NUMBERS_ROWS = Phrase(
    "Column “{column}” runs in the order of the rows, which are sorted by “{target}”, so it is set aside as an id."
)
_BLANK = Phrase("Column “{column}” is blank in just the last rows, so it is the target of a network that needs one.")
_BLOCK = Phrase("Columns “{first}” to “{last}” have one 1 in each row, so they are read as the classes of one target.")
_OTHER = Phrase("Columns “{first}” to “{last}” are read as one-hot inputs, and “{column}” as the target.")
_TO_USE = Phrase("List it in “use” to make it one.")
_TO_COUNT_DAYS = Phrase("List it in “use” to count them in days.")
_TO_IGNORE = Phrase("List it in “ignore” to leave it out.")
_TO_CHOOSE = Phrase("Set “target” to choose another.")
