"""What a learner has got wrong, and when each thing is due to be asked again."""

import re
from typing import NamedTuple

GAPS = (1, 3, 7)  # days to wait after each right answer in a row; one more, and the miss is forgotten
PREFERENCE = "misses"  # the name under which the window keeps them
_LINE = re.compile(r"^([0-3]) ([0-9]{1,7}) (\S+) (.+)$", re.MULTILINE)


class Miss(NamedTuple):
    passes: int  # right answers since
    due: int  # a day, as `date.toordinal` counts them


class Misses:
    """Misses by kind of problem and by the quantity's letter, in the order in which they were made."""

    def __init__(self, saved: str = "") -> None:
        """Read what `str` wrote. A line that is damaged is passed over."""
        found = _LINE.findall(saved)
        self._misses = {(kind, letter): Miss(int(passes), int(due)) for passes, due, kind, letter in found}

    def __str__(self) -> str:
        return "\n".join(f"{miss.passes} {miss.due} {kind} {letter}" for (kind, letter), miss in self._misses.items())

    def __len__(self) -> int:
        return len(self._misses)

    def note_miss(self, kind: str, letter: str, today: int) -> None:
        self._misses.pop((kind, letter), None)
        self._misses[kind, letter] = Miss(0, today)

    def note_pass(self, kind: str, letter: str, today: int) -> None:
        """Put a miss off for longer. A right answer before it is due changes nothing."""
        miss = self._misses.get((kind, letter))
        if miss is None or miss.due > today:
            return
        if miss.passes < len(GAPS):
            self._misses[kind, letter] = Miss(miss.passes + 1, today + GAPS[miss.passes])
        else:
            del self._misses[kind, letter]

    def due(self, today: int) -> dict[str, list[str]]:
        """Return the letters that are due, by kind, with the kind that has waited longest first."""
        kinds: dict[str, list[str]] = {}
        for (kind, letter), miss in sorted(self._misses.items(), key=lambda each: each[1].due):
            if miss.due <= today:
                kinds.setdefault(kind, []).append(letter)
        return kinds

    def clear(self) -> None:
        self._misses.clear()
