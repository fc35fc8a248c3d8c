"""The phases of the step, and the current one in symbols, in numbers and in a sentence."""

from PySide6.QtCore import QMimeData, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from nnviz.core.formula import Line
from nnviz.core.markup import Node, latex, mathml, plain, row
from nnviz.core.picks import MEMBER, Pick
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import Frame
from nnviz.ui.kit.formulas import fitted
from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.kit.widgets import IntegerField, ToolButton, container, hbox, label, tooltip, translatable, vbox
from nnviz.ui.panes.cards import Card
from nnviz.ui.views.base import show_tip, write

_ARROW = 8  # pixels between two phases that an arrow needs
_DOT = 11  # pixels for a phase that has no room for its name
_NARROW = 480  # pixels of a card in which formulas wrap, and need the row of options for themselves
_MANY = 4  # lines of formulas that need a taller card
_UNLIMITED = 2**24 - 1  # Qt's largest size of a widget
_PRESENTED = 138  # pixels of height that the formulas keep in a presentation, even above a row for the batch


def copy_lines(lines: tuple[Line, ...], as_mathml: bool) -> None:
    """Word pastes MathML text as an equation."""
    data = QMimeData()
    if as_mathml and lines:
        rows = tuple(Node("mtr", "", (Node("mtd", "", (line.whole,)),)) for line in lines)
        text = mathml(lines[0].whole if len(lines) == 1 else row(Node("mtable", "", rows)))
        data.setData("application/mathml+xml", text.encode())
    else:
        text = " \\\\\n".join(latex(line.whole) for line in lines)
    data.setText(text)
    QApplication.clipboard().setMimeData(data)


class PhaseStrip(QWidget):
    """The step's phases in a row. Where their names do not all fit, the furthest shrink to dots."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.titles: tuple[str, ...] = ()
        self.current = self.explained = 0
        self.setFixedHeight(26)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def display(self, titles: tuple[str, ...], current: int, explained: int) -> None:
        if (titles, current, explained) != (self.titles, self.current, self.explained):
            self.titles, self.current, self.explained = titles, current, explained
            self.setAccessibleName(f"{titles[current]} ({current + 1} / {len(titles)})")
            self.update()

    @property
    def _size(self) -> int:
        """Return the size of the lettering, which is smaller where the usual one leaves no room for the arrows."""
        wanted = sum(metrics(12).horizontalAdvance(title) + 18 + _ARROW for title in self.titles)
        return 12 if wanted <= self.width() else 11

    def boxes(self) -> list[tuple[QRectF, str]]:
        count, size = len(self.titles), self._size
        dot = min(_DOT, self.width() / 3 / max(count, 1))  # so that the dots leave most of the row to names
        named = {k: metrics(size, k == self.current).horizontalAdvance(self.titles[k]) + 13 for k in range(count)}
        room = float(self.width())
        for k in sorted(range(count), key=lambda k: -abs(k - self.explained))[:-1]:
            if sum(named.values()) + 3 * (len(named) - 1) <= room:
                break
            del named[k]
            room -= dot
        spare = (room - sum(named.values())) / max(len(named), 1)
        least = _ARROW if spare >= _ARROW else min(spare, 3)
        gap, boxes, x = min(max(spare * 0.45, least), 16), [], 0.5
        for k, title in enumerate(self.titles):
            width = max(named[k] + min(spare - gap, 22) - 1 / len(named), 2) if k in named else dot
            boxes.append((QRectF(x, 0.5, width, 25), title if k in named else "·"))
            x += width + gap * (k in named)
        return boxes

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, boxes, size = theme(), self.boxes(), self._size
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for k, (box, text) in enumerate(boxes):
                if text == "·":  # too narrow for an outline
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(
                        colours.ink("error" if k == self.current else "muted" if k < self.current else "border")
                    )
                    radius = min(max(box.width() / 3, 1), 3.5)
                    painter.drawEllipse(box.center(), radius, radius)
                    continue
                now, peeking = k == self.current, k == self.explained
                painter.setPen(QPen(colours.ink("error" if peeking else "border"), 1.4 if peeking else 1))
                if now:
                    fill, ink = "error", "card"
                elif k < self.current:
                    fill, ink = "neutral", "text"
                else:
                    fill, ink = "card", "muted"
                painter.setBrush(colours.ink(fill))
                painter.drawRoundedRect(box, 12.5, 12.5)
                write(painter, box, text, size, ink, bold=now)
                if k and (gap := box.left() - boxes[k - 1][0].right()) >= _ARROW - 1:
                    write(painter, QRectF(box.left() - gap, 0, gap, 24), "›", 12)

    def _under(self, event: QMouseEvent) -> int | None:
        return next((k for k, (box, _) in enumerate(self.boxes()) if box.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (k := self._under(event)) is not None and self.boxes()[k][1] != self.titles[k]:
            show_tip(self, event.position(), tooltip(self.titles[k]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (k := self._under(event)) is not None:
            self.chosen.emit(k)


class FormulaView(QWidget):
    """The formulas, and under them the sentence, each as large as the room allows."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: tuple[Line, ...] = ()
        self.sentence = ""
        self._bottoms: list[float] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 110)

    def display(self, lines: tuple[Line, ...], sentence: str) -> None:
        if (lines, sentence) != (self.lines, self.sentence):
            self.lines, self.sentence = lines, sentence
            self.setAccessibleName(sentence)
            self.setAccessibleDescription("; ".join(plain(line.whole) for line in lines))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, size = QRectF(self.rect()), 16 if self.width() > 1000 else 13 if self.width() > 600 else 12
        flags = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter
        words = metrics(size).boundingRect(area, flags, self.sentence).height() + 2
        if len(self.lines) < 3:  # steady from phase to phase, unless the formulas need the room
            words = max(words, 2 * metrics(size).height() + 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(size))
            painter.setPen(theme().ink("text"))
            painter.drawText(area.adjusted(0, area.height() - words if self.lines else 0, 0, 0), flags, self.sentence)
            if not self.lines:
                return
            area.setBottom(area.bottom() - words - 4)
            painter.fillRect(QRectF(0, int(area.bottom()), area.width(), 1), theme().ink("border"))
            page, bottoms = fitted(self.lines, area.width(), area.height() - 4)
            scale = min(area.width() / page.width, (area.height() - 4) / page.height, 1)
            top = (area.height() - page.height * scale) / 2
            self._bottoms = [top + bottom * scale for bottom in bottoms]
            painter.translate(min((area.width() - page.width * scale) / 2, 56), top)
            painter.scale(scale, scale)
            page.draw(painter, 0, 0)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        under = [line for line, bottom in zip(self.lines, self._bottoms, strict=False) if event.y() <= bottom][:1]
        if lines := tuple(under) or self.lines[-1:]:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(tr("Copy this line as LaTeX"), lambda: copy_lines(lines, False))
            menu.addAction(tr("Copy this line as MathML, for Word"), lambda: copy_lines(lines, True))
            menu.popup(event.globalPos())


class FormulaCard(Card):
    """The phase strip over the formulas. Folded, it is the strip alone, and the stage has the room."""

    picked = Signal(object)
    reshaped = Signal()  # it wants another height

    def __init__(self) -> None:
        super().__init__()
        self.phases, self.view = PhaseStrip(), FormulaView()
        self.member = translatable(IntegerField(), accessibleName=Phrase("Sample of the batch"))
        self.member.setKeyboardTracking(False)
        self.member.setWrapping(True)
        self.member.setStyleSheet("padding: 0 4px; font-size: 12px")
        self.member.valueChanged.connect(self._choose_member)
        previous = ToolButton(None, "link", self.member.stepDown, Phrase("The previous sample")).set_text("‹")
        following = ToolButton(None, "link", self.member.stepUp, Phrase("The next sample")).set_text("›")
        self.batch = container(hbox(label(Phrase("Sample"), "muted"), previous, self.member, following, gap=1))
        self.notation, self.decimals = ToolButton(None, "link"), ToolButton(None, "link")
        self.copy = ToolButton(Phrase("Copy ▾"), "link")
        self.explain = ToolButton(Phrase("Why, matrices ▾"), "link")
        self.options = container(hbox(self.explain, self.notation, self.decimals, self.copy, gap=4))
        self._offers_options = True
        self.folded = False
        self.tall = False  # once a phase has had many lines, so that the card does not jump from phase to phase
        self._experiment: object = None
        self.folder = ToolButton(None, "link", lambda: self.fold(not self.folded), Phrase("Show or hide the formulas"))
        self.optional = False  # on a page that folds them
        self._paired = False
        self.phases.chosen.connect(lambda _: self.fold(False))
        self._unfolding = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._unfolding.timeout.connect(lambda: self.fold(False))
        self._body = container(vbox(self.view, hbox(self.batch, None, self.options, gap=4), gap=1))
        head = hbox(self.phases, self.folder, gap=4)
        head.setStretch(0, 1)
        self.setLayout(vbox(head, self._body, margin=(12, 9, 12, 3), gap=1))

    def unfold_soon(self) -> None:
        """Unfold once it is too late for a double click, whose target must not move between the clicks."""
        if self.folded:
            self._unfolding.start()

    def fold(self, folded: bool) -> None:
        self._unfolding.stop()
        if folded != self.folded:
            self.folded = folded
            self._body.setVisible(not folded)
            self.setContentsMargins(0, 0, 0, 6 * folded)
            self.setMaximumHeight(self.minimumSizeHint().height() if folded else _UNLIMITED)
            self._word_folder()
            self.reshaped.emit()

    def _word_folder(self) -> None:
        self.folder.set_text(tr("Formulas") + " ▴" if self.folded else "▾")
        self.folder.setVisible(self.folded or self.optional or self._paired)

    def _make_room(self, frame: Frame, lines: int) -> None:
        experiment = frame.sides[0].setup.experiment
        tall = lines >= _MANY or (self.tall and experiment is self._experiment)
        self._experiment = experiment
        if tall != self.tall:
            self.tall = tall
            self.reshaped.emit()

    def offer_options(self, offered: bool) -> None:
        """Show the notation, decimals and copying if there is room. They are in the menus too."""
        self._offers_options = offered
        self.options.setVisible(offered and self.width() >= _NARROW)
        self.view.setMinimumHeight(0 if offered else _PRESENTED)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.offer_options(self._offers_options)

    def _choose_member(self, number: int) -> None:
        self.picked.emit(Pick(MEMBER, (number - 1,)))

    def display(self, frame: Frame) -> None:
        walkthrough = frame.walkthrough
        if walkthrough is None:
            return
        self._paired = frame.pair is not None
        self._word_folder()
        if frame.view.quiz:  # its questions are about the formulas
            self.fold(False)
        if not (self.folded or frame.racing):
            self._make_room(frame, len(walkthrough.lines))
        self.phases.display(frame.position.titles, frame.position.phase, walkthrough.phase)
        if frame.racing:  # any numbers would be out of date before they could be read
            symbols = tuple(line._replace(numbers=row(), result=row()) for line in walkthrough.lines)
            self.view.display(symbols, tr("Training at speed. Pause, or slow down, to see the numbers."))
        else:
            self.view.display(walkthrough.lines, walkthrough.sentence)
        kind = frame.setup.experiment.kind
        notation = tr("Notation: {name}", name=kind.notation_title(frame.view.notation))
        self.notation.set_text(notation if kind.own_letters else f"{notation} ▾")
        self.notation.setEnabled(not kind.own_letters)
        self.decimals.set_text(tr("Decimals: {count}", count=frame.view.decimals) + " ▾")
        member, count = frame.position.member, frame.position.batch_size
        self.batch.setVisible(count > 1 and not frame.racing)
        self.member.blockSignals(True)
        self.member.setRange(1, max(count, 1))
        self.member.setSuffix(f" / {count}")
        self.member.setValue(member + 1)
        self.member.blockSignals(False)
