"""A trained run at a terminal: as text, or as data."""

import sys
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.model import Stop
from nnviz.core.text import shown, tr
from nnviz.data.preparation import SCALE
from nnviz.engine.blank_targets import predict_blank_targets
from nnviz.engine.run import Run
from nnviz.evaluation.scores import defined

_MOST_BLANKS = 20


def heading(run: Run) -> str:
    """Return the network, the data and its scaling, in one line."""
    return " · ".join([tr(run.kind.title), shown(run.summary.title), tr(SCALE.options[run.prepared.scale])])


def _blank_answers(run: Run) -> list[tuple[int, list[Any], str]]:
    """Return, for each row whose target is blank, its number, its answers and any warning about them."""
    try:
        blanks = None if run.stopped is Stop.DIVERGED else predict_blank_targets(run)
    except UserError as error:  # the results of training still stand
        print(error, file=sys.stderr)
        return []
    if blanks is None:
        return []
    answers = zip(*(values.tolist() for values in blanks.answers.values()), strict=True)
    return list(zip((run.prepared.unanswered + 1).tolist(), map(list, answers), blanks.outside, strict=True))


def _metric_lines(run: Run) -> list[str]:
    """Return a line for each metric. Of the final scores, those of the training rows give way to the test rows'."""
    part, metrics, lines = "test" if len(run.data.test) else "train", run.metrics, []
    trivial = {}
    if run.supervised and f"{part}_r2" in metrics and (task := run.evaluate().supervised):
        trivial = {f"{part}_{key}": value for key, value in defined(task.parts[part].baseline_scores()).items()}
    for key, value in metrics.items():
        if key in run.final_keys and key not in run.measured and not key.startswith(part):
            continue
        baseline = f"{tr('baseline')} {trivial[key]:.6g}" if key in trivial else run.summary.baseline_text(key, ".6g")
        lines.append(f"  {key:<28}{value:.6g}" + (f"  ({baseline})" if baseline else ""))
    return lines


def as_text(run: Run) -> str:
    """Return what `nnviz train` prints."""
    lines = [heading(run), *run.summary.lines()]
    if run.stopped is not Stop.DIVERGED:
        lines.append(run.why_stopped + " " + tr("Training took {seconds} s.", seconds=f"{run.seconds:.2f}"))
    lines += _metric_lines(run)
    if blanks := _blank_answers(run):
        lines.append(tr("Predictions for the rows whose target is blank:"))
    for row, answers, outside in blanks[:_MOST_BLANKS]:
        cells = ", ".join(f"{answer:.6g}" if isinstance(answer, float) else str(answer) for answer in answers)
        warning = f"  ({tr('far outside the training range')}: {outside})" if outside else ""
        lines.append("  " + tr("row {row}: {answer}", row=row, answer=cells) + warning)
    if len(blanks) > _MOST_BLANKS:
        lines.append(
            "  " + tr("For all {count}, add --json, or save the run and use nnviz predict.", count=len(blanks))
        )
    return "\n".join(lines)


def as_data(run: Run) -> dict[str, Any]:
    """Return what `nnviz train --json` prints."""
    return {
        "model": run.experiment.model,
        **run.summary.as_data(),
        "epochs": run.epochs,
        "stopped": run.stopped,
        "metrics": run.metrics,
        "predictions": [dict(zip(("row", "answers", "outside"), each, strict=True)) for each in _blank_answers(run)],
        "settings": run.settings,
        "seconds": run.seconds,
        "parameters": run.parameters,
    }
