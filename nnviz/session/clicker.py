"""What a presenter's clicker does to the run."""

from nnviz.session.player import Player


class Clicker:
    """Goes through the phases of one step, and then trains."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.restart()

    @property
    def _position(self) -> tuple[int, int]:
        return self._player.cursor.step, self._player.cursor.index

    def restart(self) -> None:
        """Begin a page, at the cursor's present position."""
        self._start, self._trained = self._position, False

    def click(self, direction: int, on_page: bool, may_train: bool) -> bool:
        """Move the run, or return False if the page has nothing more to show in that direction."""
        player, cursor = self._player, self._player.cursor
        at_start = self._position == self._start
        if player.busy:
            player.pause()
        elif direction > 0 and (not on_page or cursor.phase is not None or at_start) and len(cursor.outline()) > 1:
            player.forward("phase")
        elif direction < 0 and (not on_page or (cursor.index > 0 and not at_start)):
            player.back("phase")
        elif direction > 0 and may_train and not (self._trained or cursor.run.stopped):
            self._trained = True
            player.play()
        else:
            return False
        return True
