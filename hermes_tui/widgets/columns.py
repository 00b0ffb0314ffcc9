"""A table's columns, and how they share its width."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from hermes_tui.widgets.blocks import apportion
from hermes_tui.widgets.ink import Align, Cell, width_of

RowT = TypeVar("RowT")

GAP = 2


@dataclass(frozen=True)
class Column(Generic[RowT]):
    title: str
    cell: Callable[[RowT], Cell | Callable[[int], Cell]]
    """What to show for a row. A picture returns a function of the column's width."""
    width: int
    """The least it needs."""
    align: Align = "left"
    grow: int = 0
    """Its share of the spare width."""
    minor: int = 0
    """In a narrow table the column with the highest number goes first; 0 stays."""
    sort: str | None = None
    """The name by which the screen sorts on it."""


def widened(column: Column[RowT], rows: Sequence[RowT]) -> Column[RowT]:
    """A column of figures, wide enough for these rows: a figure that is cut short reads as another."""
    if column.align != "right":
        return column
    cells = (column.cell(row) for row in rows)
    return replace(column, width=max([column.width, *(width_of(c) for c in cells if not callable(c))]))


def arrange(columns: Sequence[Column[RowT]], width: int, keep: str | None) -> list[tuple[Column[RowT], int]]:
    """The columns that fit, each with its width. The one whose `sort` is `keep` is the last to go."""

    def spare(chosen: Sequence[Column[RowT]]) -> int:
        return width - sum(column.width + GAP for column in chosen) + GAP

    shown = list(columns)
    optional = [column for column in columns if column.minor]
    for column in sorted(optional, key=lambda c: (keep is not None and c.sort == keep, -c.minor)):
        if spare(shown) < 0:
            shown.remove(column)
    room = spare(shown)
    changes = apportion([column.grow for column in shown], abs(room))
    sign = 1 if room >= 0 else -1
    return [(column, max(1, column.width + sign * more)) for column, more in zip(shown, changes, strict=True)]
