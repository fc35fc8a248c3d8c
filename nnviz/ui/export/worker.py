"""Draws the pages that `nnviz.notebook` sends on standard input, and writes the pictures to standard output."""

import pickle
import sys

from nnviz.core.errors import UserError
from nnviz.core.text import set_language
from nnviz.ui.export.figures import page_bytes

if __name__ == "__main__":
    language, pages, suffix = pickle.load(sys.stdin.buffer)
    set_language(language)
    try:
        pickle.dump([page_bytes(page, suffix) for page in pages], sys.stdout.buffer)
    except UserError as error:
        sys.stderr.buffer.write(str(error).encode())
        sys.exit(1)
