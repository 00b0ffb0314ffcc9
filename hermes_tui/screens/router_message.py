"""The top of the Router tab: a message, and what the router makes of it."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from hermes_tui.engines.router.categories import CORE, NONE, OPTIONAL
from hermes_tui.engines.router.hint import Hint
from hermes_tui.engines.router.surface import Surface, tokens_saved
from hermes_tui.engines.text import compact
from hermes_tui.widgets.blocks import gauge
from hermes_tui.widgets.canvas import Canvas
from hermes_tui.widgets.form import TextBox
from hermes_tui.widgets.ink import Cell, Line, Span, crop, fit, muted

EXAMPLE = "remind me every friday to send the invoice"
_TAB_KEYS = "1234567[]"
_LABEL_CELLS = 7


class MessageBox(TextBox):
    """Until something is typed it leaves the keys that change tabs alone, so that passing through is free."""

    DEFAULT_CSS = "MessageBox { background: $panel; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "escape,down,enter", "app.focus_next", "replay", key_display="esc", tooltip="Leave the message"
        )
    ]

    def __init__(self) -> None:
        super().__init__(hint=f"Type a message, such as: {EXAMPLE}")
        self.is_wanted = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        self.is_wanted = self.is_wanted or bool(self.value)
        is_for_shell = not self.is_wanted and character is not None and character in _TAB_KEYS
        return not is_for_shell and super().check_consume_key(key, character)


class Answer(NamedTuple):
    hint: Hint
    seconds: float
    is_example: bool


class HintPanel(Canvas):
    """Bars for the likeliest categories, and beside them what narrowing would do."""

    DEFAULT_CSS = "HintPanel { height: 6; }"

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Answer, float, Surface] | None = None

    def show(self, answer: Answer, threshold: float, surface: Surface) -> None:
        self._shown = (answer, threshold, surface)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        if self._shown is None:
            return [[muted(" Loading the model…")]]
        answer, threshold, surface = self._shown
        left = min(width * 2 // 5, 48)
        facts = _facts(answer, threshold, surface, width - left - 3)
        return [
            [*fit(_bar(answer.hint, at, left), left), Span("   "), *fact] for at, fact in enumerate(facts)
        ]


def _bar(hint: Hint, place: int, width: int) -> Line:
    name, probability = hint.ranking[place]
    style = "primary" if name in hint.candidates or not place else "muted"
    label = Span(f" {name:<17}", "muted" if style == "muted" else "" if place else "bold")
    return [label, *gauge(probability, max(0, width - 23), style), Span(f"{probability:5.0%}")]


def _facts(answer: Answer, threshold: float, surface: Surface, width: int) -> list[Line]:
    hint = answer.hint
    kept = [name for name in OPTIONAL if name not in hint.droppable]
    # The toolsets that this profile has come first, as only they save anything.
    dropped = sorted(hint.dropped(threshold), key=lambda name: -surface.get(name, 0))
    if dropped:
        verdict: Cell = [Span("narrow", "bold good"), muted(f"  {hint.coverage:.1%} covered")]
        keeps: Cell = [Span("".join(f"{name}, " for name in kept)), muted(f"the core ({', '.join(CORE)})")]
        drops: Cell = [Span(f"{name} ", "" if name in surface else "muted") for name in dropped]
        saves: Cell = f"~{compact(tokens_saved(surface, dropped))} tokens a call"
    else:
        why = "small talk" if hint.category == NONE else f"{hint.coverage:.1%} covered"
        verdict = [Span("fallback_full_surface", "bold warn"), muted(f"  {why}")]
        keeps, drops, saves = "every toolset", muted("nothing"), muted("nothing")
    took = f"{answer.seconds * 1e6:,.0f} µs"
    facts: tuple[tuple[str, Cell], ...] = (
        ("Hint", verdict),
        ("Keeps", keeps),
        ("Drops", drops),
        ("Saves", saves),
        ("Took", [took, muted("  for the example" if answer.is_example else "")]),
    )
    return [[muted(label.ljust(_LABEL_CELLS)), *crop(cell, width - _LABEL_CELLS)] for label, cell in facts]
