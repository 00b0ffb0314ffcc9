"""A grid of one-character cells: a row for each model, a column for each round of trials."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from hermes_tui.widgets.canvas import Panel
from hermes_tui.widgets.ink import Cell, Line, Span, fit, styled, width_of


class TrialGrid(Panel):
    """`sign` and `caption` are asked for a row and a column, and `on_open` gets both.

    Only the cells in sight are drawn. The cursor goes along with `follow` until it is moved by hand.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", tooltip="Open the trial"),
        Binding("left,h", "move(0, -1)", "Previous trial", show=False),
        Binding("right,l", "move(0, 1)", "Next trial", show=False),
        Binding("up,k", "move(-1, 0)", "Previous model", show=False),
        Binding("down,j", "move(1, 0)", "Next model", show=False),
        Binding("pageup,ctrl+u", "move(0, -25)", "Previous page", show=False),
        Binding("pagedown,ctrl+d", "move(0, 25)", "Next page", show=False),
        Binding("home", "move(0, -1000000)", "First trial", show=False),
        Binding("end", "move(0, 1000000)", "Last trial", show=False),
    ]

    def __init__(
        self,
        heading: Cell,
        *,
        sign: Callable[[int, int], Span],
        caption: Callable[[int, int], Cell],
        on_open: Callable[[int, int], object],
    ) -> None:
        super().__init__(heading)
        self.labels: Sequence[str] = ()
        self.columns = 0
        self.remark: Cell = ""
        self.row = self.column = 0
        self._sign, self._caption, self._open = sign, caption, on_open
        self._is_following = True
        self._top = self._left = self._margin = 0
        self._step = 1

    def show(self, labels: Sequence[str], columns: int, remark: Cell = "") -> None:
        self.labels, self.columns, self.remark = labels, columns, remark
        self.redraw()

    def follow(self, column: int) -> None:
        if self._is_following:
            self.column = column

    def draw(self, width: int, height: int) -> list[Line]:
        pointed = self.has_focus and bool(self.labels)
        lines = self.heading_lines(width, self._caption(self.row, self.column) if pointed else self.remark)
        self._margin = min(max(map(width_of, self.labels), default=0), width // 3) + 3
        room = max(1, width - self._margin - 1)
        self._step = 2 if 2 * self.columns <= room else 1
        rows, shown = max(1, height - len(lines)), room // self._step
        self._top = max(self.row - rows + 1, min(self._top, self.row))
        self._left = max(0, self.column - shown + 1, min(self._left, self.column, self.columns - shown))
        end = min(self.columns, self._left + shown)
        for row in range(self._top, min(len(self.labels), self._top + rows)):
            line = [
                Span(" "),
                *fit(self.labels[row], self._margin - 3),
                Span(" ‹" if self._left else "  ", "muted"),
            ]
            for column in range(self._left, end):
                chosen = pointed and (row, column) == (self.row, self.column)
                line += [
                    *styled(self._sign(row, column), "badge" if chosen else ""),
                    Span(" " * (self._step - 1)),
                ]
            lines.append([*line, Span("›" if end < self.columns else "", "muted")])
        return lines

    def action_move(self, down: int, right: int) -> None:
        if not 0 <= self.row + down < len(self.labels):
            self.action_leave(down)
            return
        self.row += down
        self.column = max(0, min(self.column + right, self.columns - 1))
        self._is_following &= not right
        self.redraw()

    async def action_open(self) -> None:
        if self.labels:
            await self.call_back(self._open, self.row, self.column)

    async def on_click(self, event: events.Click) -> None:
        x, y = event.get_content_offset_capture(self)
        row, column = self._top + y - 1, self._left + (x - self._margin) // self._step
        if y and x >= self._margin and row < len(self.labels) and column < self.columns:
            self.action_move(row - self.row, column - self.column)
            if event.chain > 1:
                await self.action_open()
