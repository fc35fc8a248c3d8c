"""A page's concept questions: choices, the right one, and why it is right."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.course.rich_text import RichText
from nnviz.session.script import check_keys

MOST_CHOICES = 6


@dataclass(frozen=True)
class ConceptQuestion:
    text: RichText
    choices: tuple[RichText, ...]
    answer: int  # the place of the right choice, counted from 0
    why: RichText

    @classmethod
    def read(cls, given: Any, folder: Path | None) -> Self:
        if not isinstance(given, dict) or not given.keys() >= {"text", "choices", "answer", "why"}:
            if isinstance(given, dict):
                check_keys(given, ("text", "choices", "answer", "why"), {})
            raise UserError(tr("A question needs “text”, “choices”, “answer” and “why”."))
        check_keys(given, ("text", "why"), {"choices": list, "answer": int})
        count = len(given["choices"])
        if not 2 <= count <= MOST_CHOICES:
            raise UserError(tr("A question needs from 2 to {most} choices.", most=MOST_CHOICES))
        if isinstance(given["answer"], bool) or not 1 <= given["answer"] <= count:
            raise UserError(tr("“{key}” should be from {low} to {high}.", key="answer", low=1, high=count))
        text, why = (RichText.of_lesson(key, given[key], folder) for key in ("text", "why"))
        choices = tuple(RichText.of_lesson("choices", choice, folder) for choice in given["choices"])
        return cls(text, choices, given["answer"] - 1, why)

    @property
    def texts(self) -> tuple[RichText, ...]:
        return self.text, *self.choices, self.why
