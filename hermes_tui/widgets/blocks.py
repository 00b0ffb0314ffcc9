"""Small pictures in block characters that fit in one line or one table cell."""

from __future__ import annotations

from collections.abc import Sequence

from hermes_tui.widgets.ink import Line, Span

RISING = " ▁▂▃▄▅▆▇█"
WIDENING = " ▏▎▍▌▋▊▉█"


def sparkline(values: Sequence[float], width: int, style: str = "primary") -> Span:
    """The last `width` values."""
    shown = values[-width:] if width > 0 else ()
    top = max(shown, default=0) or 1
    return Span("".join(RISING[max(1, round(6 * value / top))] for value in shown), style)


def bar(share: float, width: int, style: str = "primary") -> Span:
    """A bar from the left, to half a cell. Anything above zero is visible."""
    halves = max(1, round(min(share, 1) * width * 2)) if share > 0 and width > 0 else 0
    return Span("━" * (halves // 2) + "╸" * (halves % 2), style)


def gauge(share: float, width: int, style: str = "primary") -> Line:
    """How much of a whole is used, on a visible track."""
    filled = round(max(0, min(share, 1)) * width)
    return [Span("━" * filled, style), Span("─" * (width - filled), "faint")]


def waterfall(start: float, end: float, width: int, style: str = "primary") -> Line:
    """One step of a waterfall: a bar between two shares of the width."""
    if width <= 0:
        return []
    first = max(0, min(int(start * width), width - 1))
    eighths = max(1, round(8 * min((end - start) * width, width - first)))
    return [Span(" " * first), Span("█" * (eighths // 8) + WIDENING[eighths % 8].strip(), style)]


def apportion(values: Sequence[float], width: int) -> list[int]:
    """Whole cells in proportion to the values, adding up to `width`; at least one each if they fit."""
    total = sum(value for value in values if value > 0)
    if total <= 0 or width <= 0:
        return [0] * len(values)
    exact = [max(0, value) / total * width for value in values]
    least = 1 if sum(share > 0 for share in exact) <= width else 0
    cells = [max(least, int(share)) if share > 0 else 0 for share in exact]
    places = range(len(cells))
    while sum(cells) < width:
        cells[max(places, key=lambda i: exact[i] - cells[i])] += 1
    while sum(cells) > width:
        cells[max(places, key=lambda i: cells[i])] -= 1
    return cells
