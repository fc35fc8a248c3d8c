"""Using the trained network on new rows."""

from nnviz.core.text import Phrase
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus


class Predictions(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        menus["output"].add(Phrase("Predict new rows…"), self.show)

    def show(self) -> None:
        from nnviz.ui.dialogs.predictions import PredictionsDialog

        run = self.session.copy_run()
        PredictionsDialog(self.window, run.record, run.prepared, self.session.reporter.job).show()
