"""The bindings as people read them: in help, in the command palette and in the manual."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from textual.app import SystemCommand
from textual.binding import ActiveBinding, Binding
from textual.dom import DOMNode

from hermes_tui.screens.shell import Shell
from hermes_tui.screens.view import View
from hermes_tui.widgets.chrome import key_name
from hermes_tui.widgets.dialogs import Note
from hermes_tui.widgets.document import Paragraph
from hermes_tui.widgets.ink import Span, fit, muted

SIGNS = (
    ("~", "An estimate: the figure rests on an assumption"),
    ("?", "Unknown; totals say how many calls they leave out"),
    ("×12", "Calls that Hermes counted, but did not record one by one"),
    ("✗", "A call that failed"),
)


def meaning(binding: Binding) -> str:
    return binding.tooltip or binding.description


def key_rows(bindings: Iterable[Binding]) -> list[tuple[str, str]]:
    """Keys and what they do, with the keys of one action together."""
    keys: dict[str, dict[str, None]] = {}
    for binding in bindings:
        keys.setdefault(meaning(binding), {})[key_name(binding)] = None
    return [(" ".join(names), text) for text, names in keys.items()]


def _active(shell: Shell) -> list[ActiveBinding]:
    def ours(node: DOMNode, binding: Binding) -> bool:
        return node is not shell.app and binding.action != "screen.copy_text"

    return [a for a in shell.active_bindings.values() if a.enabled and ours(a.node, a.binding)]


def help_dialog(shell: Shell) -> Note:
    active = _active(shell)
    here = sorted((a for a in active if a.node is not shell), key=lambda a: not isinstance(a.node, View))
    everywhere = [a.binding for a in active if a.node is shell and not a.binding.action.startswith("tab(")]
    sections = (
        ("Here", key_rows(a.binding for a in here)),
        ("Everywhere", [("1 … 7", "Go to a tab"), *key_rows(everywhere)]),
        ("Signs", SIGNS),
    )
    paragraphs: list[Paragraph] = []
    for title, rows in sections:
        if rows:
            paragraphs += ["", muted(title)] if paragraphs else [muted(title)]
            paragraphs += [[*fit(Span(keys, "bold"), 13), text] for keys, text in rows]
    return Note("Keys", *paragraphs)


def palette_commands(shell: Shell) -> Iterable[SystemCommand]:
    commands: dict[str, SystemCommand] = {}
    for node, binding, _enabled, _tooltip in _active(shell):
        if isinstance(node, View | Shell) and not binding.action.startswith(("app.focus", "app.command")):
            run = partial(shell.app.run_action, binding.action, node)
            commands.setdefault(meaning(binding), SystemCommand(meaning(binding), key_name(binding), run))
    return commands.values()
