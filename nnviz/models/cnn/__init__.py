"""The convolutional network, with LeNet-5 among its stacks."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.legacy.descent import ACCURACY, ERROR
from nnviz.models.cnn.diagnosis import CHECKS
from nnviz.models.cnn.presenter import CNNPresenter
from nnviz.models.cnn.rule import CNN
from nnviz.models.cnn.settings import SETTINGS, suggest
from nnviz.parts.descent.settings import validation_share

KIND = Kind(
    title=Phrase("Convolutional network"),
    summary=Phrase("Small kernels slide over an image, so that what is learnt in one place serves in every place."),
    model=CNN,
    presenter=CNNPresenter,
    settings=SETTINGS,
    datasets=("mnist", "digits"),
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification",), scale="unit"),
    suggest=suggest,
    step_name=Phrase("Batch"),
    validation=validation_share,
    checks=CHECKS,
)
