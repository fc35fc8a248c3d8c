"""The engine's own run behind `nnviz.train` and `nnviz.load`, for tests that look inside it."""

import nnviz


def train(*arguments, **options):
    return nnviz.train(*arguments, **options)._run


def load(path):
    return nnviz.load(path)._run
