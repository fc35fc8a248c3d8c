"""Text that an author wrote into a file, in one language or several."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from nnviz.core.errors import UserError, unknown
from nnviz.core.text import LANGUAGES, language, tr


@dataclass(frozen=True)
class Words:
    versions: Mapping[str, str]

    @classmethod
    def read(cls, key: str, given: Any) -> Self:
        versions = {"en": given} if isinstance(given, str) else given
        if not isinstance(versions, dict) or not all(isinstance(text, str) for text in versions.values()):
            raise UserError(
                tr("“{key}” should be text, or a text for each language, as {key}.en and {key}.zh.", key=key)
            )
        for code in versions.keys() - LANGUAGES.keys():
            raise unknown(tr("language"), code, LANGUAGES)
        return cls(versions)

    def __str__(self) -> str:
        return self.versions.get(language(), next(iter(self.versions.values()), "")).strip()
