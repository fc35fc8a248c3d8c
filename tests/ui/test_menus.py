"""The menus and the playback bar stay short, and name things as the network on the screen does."""

from nnviz.core.why import WHY
from nnviz.engine.experiment import Experiment
from nnviz.session.parameter_names import parameter_titles


def test_no_menu_is_long(app):
    for title in app.window.menuBar().actions():
        menu = title.menu()
        menu.aboutToShow.emit()
        assert sum(action.isVisible() and not action.isSeparator() for action in menu.actions()) <= 13, title.text()


def test_the_link_under_the_formulas_opens_the_derivation_and_closes_it(app):
    menu = app.window.formula.explain.menu()
    why = menu.actions()[0]
    for key in (WHY, ""):
        why.trigger()
        app.settle()
        menu.aboutToShow.emit()
        assert (app.window.network.key, why.isChecked()) == (key, key == WHY)


def test_a_page_with_no_question_says_so(app):
    app.press("C")
    assert app.complaint == "This page has no question."


def test_the_playback_bar_shows_five_figures_at_most(start):
    app = start(Experiment("mlp", {"name": "iris"}))
    assert list(dict(app.window.transport.readouts.pairs))[2:] == ["Mean error", "Correct", "Test accuracy"]


def test_each_network_is_described_in_its_own_words(start):
    app = start(Experiment("transformer", {"name": "reverse"}))
    assert parameter_titles(app.frame)["query_1"].endswith("(block 1)")
    app.session.open_run(Experiment("lstm"))
    app.settle()
    assert app.window.formula.notation.text() == "Notation: The network's own"
    app.session.open_run(Experiment("bam"))
    app.settle()
    assert app.frame.setup.summary.task_line().startswith("Association")
