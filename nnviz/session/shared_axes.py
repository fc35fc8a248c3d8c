"""One scale for the pictures of two runs side by side, so that equal lengths mean equal amounts."""

from dataclasses import replace

import numpy as np

from nnviz.core.figures import Axis, Bars, Field, Figure, Plot, Stack
from nnviz.session.frame import Frame

_FLAT = 0.2  # of a shared axis


def _extent(plot: Plot, place: int) -> tuple[float, ...]:
    """Return the least and the greatest value that a plot's marks have along its x axis (0) or its y axis (1)."""
    columns = [np.empty(0)]
    for mark in plot.marks:
        if isinstance(mark, Bars):
            columns.append(np.asarray((mark.x, mark.heights)[place]))
        elif not isinstance(mark, Field):
            columns.append(np.reshape(mark.xy, (-1, 2))[:, place])
    values = np.concatenate(columns)
    values = values[np.isfinite(values) & (values > 0 if (plot.x, plot.y)[place].log else True)]
    return (float(values.min()), float(values.max())) if len(values) else ()


def _shared_axis(own: Plot, other: Plot, place: int) -> Axis:
    axis, theirs = (own.x, own.y)[place], (other.x, other.y)[place]
    if axis._replace(span=None) != theirs._replace(span=None) or axis.ticks:
        return axis
    if not (axis.span or theirs.span):
        return axis._replace(covers=_extent(other, place))
    # A field or a plane is drawn to the ends of its own spans, and would not fill longer ones.
    if axis.span and theirs.span and not (own.equal or any(isinstance(m, Field) for m in (*own.marks, *other.marks))):
        low, high = min(axis.span[0], theirs.span[0]), max(axis.span[1], theirs.span[1])
        # An axis that leaves out 0 is a close-up of a shape, which a far longer one would flatten.
        close_up = low > 0 and not axis.log and min(np.ptp(axis.span), np.ptp(theirs.span)) < _FLAT * (high - low)
        return axis if close_up else axis._replace(span=(low, high))
    return axis


def on_shared_axes(own: Figure, other: Figure) -> Figure:
    """Return a figure with its axes lengthened to hold the other's marks too, where both measure the same thing."""
    if isinstance(own, Plot) and isinstance(other, Plot):
        return replace(own, x=_shared_axis(own, other, 0), y=_shared_axis(own, other, 1))
    if isinstance(own, Stack) and isinstance(other, Stack) and len(own.figures) == len(other.figures):
        pairs = zip(own.figures, other.figures, strict=True)
        return replace(own, figures=tuple((title, on_shared_axes(a, b)) for (title, a), (_, b) in pairs))
    return own


def scaled_like(frame: Frame, other: Frame) -> Frame:
    """Return the frame with its staged panel on axes that it shares with the other run's."""
    key = frame.staged
    if key not in frame.panels or key not in other.panels:
        return frame
    return replace(frame, panels={**frame.panels, key: on_shared_axes(frame.panels[key], other.panels[key])})
