"""Does the drawing that `nnviz.notebook` asks for on standard input, and writes the result to standard output."""

import pickle
import sys
from collections.abc import Callable

from nnviz.core.errors import UserError
from nnviz.core.text import set_language
from nnviz.ui.export.documents import save_document
from nnviz.ui.export.figures import page_bytes

_TASKS: dict[str, Callable[..., object]] = {
    "pages": lambda pages, suffix: [page_bytes(page, suffix) for page in pages],
    "document": save_document,
}

if __name__ == "__main__":
    language, task, arguments = pickle.load(sys.stdin.buffer)
    set_language(language)
    try:
        pickle.dump(_TASKS[task](*arguments), sys.stdout.buffer)
    except UserError as error:
        sys.stderr.buffer.write(str(error).encode())
        sys.exit(1)
