"""The line that `/` opens."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from hermes_tui.widgets.form import TextBox


class FilterBox(TextBox):
    """Calls `on_change` with the text as it is typed. Enter closes it and keeps the text; Esc clears it.

    Mount and focus it from a binding with `priority=True`, so that letters typed ahead land in it.
    """

    DEFAULT_CSS = "FilterBox { dock: bottom; background: $panel; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "close(True)", "keep", key_display="enter", tooltip="Keep the filter"),
        Binding("escape", "close(False)", "clear", tooltip="Clear the filter"),
    ]

    def __init__(
        self, text: str, hint: str, on_change: Callable[[str], None], on_close: Callable[[], None]
    ) -> None:
        super().__init__(text, hint)
        self._on_change, self._on_close = on_change, on_close

    def on_input_changed(self, event: TextBox.Changed) -> None:
        event.stop()
        if self.display:
            self._on_change(self.value)

    def action_close(self, keep: bool) -> None:
        self.display = False
        self._on_change(self.value if keep else "")
        self._on_close()
        self.remove()
