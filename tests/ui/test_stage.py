"""The stage, and the scenes and plot marks that are drawn on it."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMenu

from nnviz.core.edits import Act, Assign
from nnviz.core.figures import Annotation, Axis, Path, Plot, Points, Quantity, Scale, Shade, Vector
from nnviz.core.markup import Symbol, indexed
from nnviz.core.page import Page
from nnviz.core.picks import HIDDEN, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Inset, Label, Plate, Rect, Scene
from nnviz.course import lessons
from nnviz.course.quiz import Quiz
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.ui.export.figures import page_bytes
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.theme import theme
from nnviz.ui.panes.transport import scores_shown
from nnviz.ui.views.any import SceneView
from nnviz.ui.views.plot import PlotView

W = Quantity(lambda *at: indexed("w", *at), np.arange(12.0).reshape(6, 2) / 11, part=WEIGHTS, parameter="weights")
Y = Quantity(lambda *at: indexed("y", *at), np.array([1.0, 0.25]), part=UNIT)
WAY = np.array([[0.2, 0.2], [0.7, 0.8]])
PLOT = Plot(
    Axis("a", (0, 1)),
    Axis("b", (0, 1)),
    (
        Shade(np.array([[-9, -9], [9, 9], [9, -9]]), name="side"),
        Path(WAY[::-1] * (1, 0.5), style="ghost"),
        Points(WAY, style="ring", sizes=np.array([14, 30]), ink="error"),
        Points(WAY, labels=["p", "q"], key="points"),
        Vector(WAY, ["2 / ", Symbol("w")], heads=2, pill=True, pick=Pick(UNIT, (0,))),
        Annotation(np.array([1.0, 1.0]), "corner"),
    ),
    equal=True,
    widens=True,
)
SCENE = Scene(
    (
        Plate(Rect(5, 5, 150, 130), "card"),
        Grid(Rect(20, 40, 120, 80), quantity=W, index=np.s_[:, 1], shape=(2, 3), marked=(0,)),
        Disc(Rect.around((220, 60), 50), quantity=Y, index=(0,), press=Act("flip", 0)),
        Disc(Rect.around((300, 60), 50), quantity=Y, index=(1,), dial=True),
        Gauge(Rect(20, 180, 200, 16), quantity=Y, index=(1,), mark=0.6, mark_text=Symbol("ρ")),
        Arrow(((180, 130), (330, 130)), "copied", bend=20, strands=3, width=8, flow=True),
        Arrow(((250, 200), (330, 200), (330, 260)), quantity=W, index=(2, 0), width=5),
        Label((100, 240), [Symbol("y", 2), " = "], quantity=Y, index=(1,), pill=True, focus=True),
        Inset(Rect(360, 5, 315, 275), PLOT),
    )
)


def shown(qtbot, kind, figure, size=(900, 600)):
    view = kind()
    qtbot.addWidget(view)
    view.resize(*size)
    view.show()
    view.display(figure, 4)
    return view


@pytest.mark.parametrize("size", [(300, 400), (1400, 500)])
def test_a_scenes_items_answer_wherever_it_is_scaled_to(qtbot, size):
    view = shown(qtbot, SceneView, SCENE, size)
    assert view.transform.m11() == view.transform.m22()

    def hit(*point):
        return view.hit(view.transform.map(QPointF(*point)))

    assert hit(80, 100).pick == Pick(WEIGHTS, (4, 1)) and "0.8182" in hit(80, 100).tip
    assert hit(80, 100).assigned(2) == Assign("weights", (4, 1), 2)
    assert hit(220, 60).edit == Act("flip", 0)
    assert hit(200, 188).pick == hit(100, 240).pick == Pick(UNIT, (1,))
    assert hit(330, 220).pick == Pick(WEIGHTS, (2, 0))
    assert hit(200, 270) is None


def test_an_item_glides_from_its_former_place_or_its_origin(qtbot):
    disc = Disc(Rect.around((600, 100), 40), quantity=Y, index=(0,), scale=Scale.upward(1), key="winner")
    view = shown(qtbot, SceneView, Scene([replace(disc, rect=Rect.around((100, 100), 40))]))

    def is_at(x):
        return view.grab().toImage().pixelColor(view.transform.map(QPointF(x - 14, 100)).toPoint()) == theme().ink(1)

    for item, start in ((disc, 100), (replace(disc, origin=(300, 100)), 300)):
        view.display(Scene([item]), 4)
        view.animate()
        assert is_at(start) and not is_at(600)
        view.rest()
        assert is_at(600) and not is_at(start)


def test_a_plots_points_glide_and_its_axes_stay_equal(qtbot):
    view = shown(qtbot, PlotView, PLOT)
    one = np.diff(view.to_pixels(np.array([[0, 0], [1, 1]])), axis=0)[0]
    assert one[0] == pytest.approx(-one[1], rel=0.01) and view.area.width() > 800
    assert view.hit(QPointF(*view.to_pixels(WAY.mean(0)))).pick == Pick(UNIT, (0,))
    view.display(replace(PLOT, marks=(Points(WAY + 0.1, key="points"),)), 4)
    view.animate()
    np.testing.assert_allclose(view.graph.placed[0][1], WAY)
    view.rest()
    np.testing.assert_allclose(view.graph.placed[0][1], WAY + 0.1)


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".svg", b"<?xml"), (".pdf", b"%PDF")])
def test_a_scene_goes_on_a_page(suffix, start):
    page = page_bytes(Page.of(SCENE), suffix)
    assert page.startswith(start) and len(page) > 2 * len(page_bytes(Page.of(Scene(())), suffix))


def test_a_panel_and_the_wiring_change_places_by_a_click_and_by_a_key(start):
    app = start(Experiment("mlp"))
    centre, side = app.window.network, app.window.states[0]
    panel = side.showing
    app.click(side.swap)
    assert (centre.showing, side.showing) == (panel, "network")
    output = app.frame.network.groups[-1].part
    app.click(app.canvas, app.unit(output, 0))
    assert app.frame.view.picks[0] == Pick(output, (0,))
    app.press("S")
    assert (centre.showing, side.showing) == ("network", panel)
    app.press("S")
    assert centre.showing == panel


def test_a_quiz_keeps_a_plot_on_the_stage_but_not_a_matrix(start):
    app = start(Experiment("mlp"))
    app.press("Q")
    app.press("Right", times=2)
    for wanted, staged in (("surface", "surface"), ("weights", "network"), ("curves", "network")):
        app.window.put_on_stage(wanted)
        app.settle()
        assert app.quiz.quiz.question and app.window.network.showing == staged


@pytest.mark.parametrize("model", ["perceptron", "logistic", "lms", "lvq", "oja"])
def test_the_quiz_leaves_no_number_on_a_staged_plot_or_an_inset(model):
    def marks(figure):
        if isinstance(figure, Scene):
            return [mark for item in figure.items if isinstance(item, Inset) for mark in marks(item.figure)]
        return figure.marks if isinstance(figure, Plot) else [m for _, part in figure.figures for m in marks(part)]

    cursor, quiz, seen = Cursor(Run(Experiment(model)), 0), Quiz(), []
    for phase in range(1, len(cursor.outline())):
        cursor.go_to_phase(phase)
        posed = quiz.pose(frame_of(cursor, View(stage="", quiz=True)))
        seen += marks(posed.panels[posed.staged]) if quiz.question else []
    assert seen and not any(isinstance(mark, Annotation) for mark in seen)
    assert not any(getattr(mark, told, None) for mark in seen for told in ("text", "tip", "describe"))


def test_the_curves_change_places_with_the_stage_and_still_rewind(start):
    app = start(Experiment("mlp", settings={"epochs": 20}))
    window, curves = app.window, app.window.curves
    app.send(lambda: app.workspace.run.advance(200))
    for back in (lambda: app.press("S"), lambda: app.click(window.companion.swap)):
        app.click(curves.swap)
        assert window.network.isAncestorOf(curves) and curves.plot.width() > 600
        assert window.companion.showing == app.exports._figure_name("curves") == "network"
        assert app.exports._figure_name("network") == "curves"
        app.click(curves.plot, QPointF(*curves.plot.to_pixels(np.array([2.0, curves.plot.spans[1][1]]))))
        assert app.frame.position.done == 2 * app.frame.position.per_epoch
        back()
        assert window.network.showing == "network" and curves.isVisible() and curves.plot.width() < 400


@pytest.mark.parametrize("model", ["perceptron", "rbf", "svm"])
def test_no_label_covers_a_unit_of_the_wiring_beside_the_stage(start, model):
    app = start(Experiment(model))
    for _ in app.frame.position.titles:
        app.press("Right")
        canvas = app.canvas
        canvas.grab()
        columns = [placed for placed in canvas.placed.values() if not placed.grid]
        units = [placed.box(unit) for placed in columns for unit in range(placed.group.size)]
        labels = [area.adjusted(1, 3, -1, -3) for area, _, _ in canvas._painting.labels]
        assert labels and not any(label.intersects(unit) for label in labels for unit in units)


def test_each_kind_chooses_its_own_stage(start):
    app = start(Experiment("rbm"))
    assert (app.window.network.showing, app.window.states[0].showing) == ("step", "network")
    app.press("S")
    for model in ("mlp", "rbm"):
        app.choose(app.window.sidebar.setup.model, model)
    assert app.window.network.showing == "step"


def test_a_lessons_page_names_its_stage(start, tmp_path):
    pages = [
        {"experiment": {"model": "mlp"}, "stage": "weights"},
        {},
        {"experiment": {"model": "rbm"}, "stage": "network"},
    ]
    app = start(lessons.parse({"pages": pages}, tmp_path / "lesson.toml"))
    for staged in ("weights", "network", "network"):
        assert app.window.network.showing == staged
        if app.session.state.page.number < 2:
            app.press("PageDown")


def test_a_picture_of_the_window_catches_nothing_on_its_way(start):
    app = start(Experiment("rbm"))
    app.press("Right")
    view = app.window.network.view.views[0]
    view.animate()
    image_of(app.window)
    assert view.progress == 1


def test_the_quiz_hides_a_scenes_answers():
    cursor, quiz, asked = Cursor(Run(Experiment("rbm", {"name": "iris"})), 0), Quiz(), 0
    for phase in range(1, 5):
        cursor.go_to_phase(phase)
        frame = frame_of(cursor, View(stage="", quiz=True))
        while (posed := quiz.pose(frame)) and quiz.question:
            answer = quiz.question.formula.value
            assert not any(answer % 1 and np.any(item.values == answer) for item in posed.panels["step"].items)
            quiz.give_up()
            asked += 1
    assert asked > 8


def test_the_rbms_subtraction_is_its_change_of_the_weights():
    run = Run(Experiment("rbm", {"name": "iris"}, {"batch_size": 1, "learning_rate": 0.5, "precision": "double"}))
    before = run.parameters["weights"].copy()
    run.advance(1, rules=False)
    scene = frame_of(Cursor(run), View(stage="", picks=(Pick(HIDDEN, (2,)),))).panels["step"]
    added, taken, difference, change = [item.values for item in scene.items if isinstance(item, Grid)][-4:]
    np.testing.assert_allclose([added - taken, 2 * change], [difference] * 2, atol=1e-12)
    np.testing.assert_allclose(change, (run.parameters["weights"] - before)[:, 2], atol=1e-12)


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_a_staged_plane_says_when_the_network_reads_other_numbers_than_its_axes(start, scale):
    app = start(Experiment("competitive", {"name": "moons", "scale": scale}))
    assert ("scaled inputs" in app.window.network.note.text()) == (scale != "none")


def test_a_right_click_between_the_cards_opens_no_menu_of_qts_own(app):
    area = app.window.dock_area
    for card in area.findChildren(QDockWidget):
        point = card.geometry().topLeft() + QPoint(1, 1)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, area.mapToGlobal(point))
        QApplication.sendEvent(area, event)
    assert not area.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)


def test_a_count_of_right_answers_says_when_it_is_not_of_all_rows(start):
    app = start(Experiment("mlp", {"name": "digits"}, {"epochs": 1}))
    assert dict(scores_shown(app.frame))["Correct (sampled)"].endswith("/ 1000")
    app.send(app.workspace.player.playhead.play)
    app.settle()
    assert dict(scores_shown(app.frame))["Correct"].endswith("/ 1438")
