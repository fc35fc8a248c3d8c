import gc

import pytest
from PySide6.QtCore import QEvent, QStandardPaths
from PySide6.QtWidgets import QApplication

from nnviz.ui.app.main import App
from nnviz.ui.kit.application import application
from tools.driver import Answers, Driver


@pytest.fixture(scope="session")
def qapp():
    return application()


@pytest.fixture(autouse=True)
def home(qapp, tmp_path, monkeypatch):
    """No test reads or changes the user's own settings."""
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path / "data"))
    gc.disable()  # as in the application, only this thread may collect
    yield
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    QApplication.clipboard().clear()  # offscreen, Qt would free what Python put there after Python has ended
    gc.enable()


@pytest.fixture
def answers(monkeypatch):
    return Answers(monkeypatch.setattr)


@pytest.fixture
def start(qtbot, answers):
    opened = []

    def start(source=None, language="en", path=None, **options):
        opened.append(Driver(App(source, language, path, **options)))
        return opened[-1]

    yield start
    answers.clear()
    for driver in opened:
        faults = driver.window.banner.topic == "fault" and driver.window.banner.message.text()
        assert driver.window.close()
        assert not driver.session.trainer.isRunning()
        driver.window.deleteLater()
        driver.app.deleteLater()
        assert not faults


@pytest.fixture
def app(start):
    return start()
