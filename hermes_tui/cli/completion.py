"""`hermes-tui completion`: scripts for bash, zsh and fish, made from the parser itself."""

from __future__ import annotations

import shlex
from argparse import Action, ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Iterator

from hermes_tui.cli.parser import build_parser

_BASH = """\
_hermes_tui() {
  local word at=hermes-tui words="" current="${COMP_WORDS[COMP_CWORD]}"
  for word in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    case "$at $word" in %(paths)s) at="$at $word" ;; esac
  done
  case "$at ${COMP_WORDS[COMP_CWORD-1]}" in
%(values)s
    *) case "$at" in
%(words)s
    esac ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _hermes_tui hermes-tui
"""
_ZSH = "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n"
_FISH = """\
function __hermes_tui_at
  set -l at hermes-tui
  for word in (commandline -opc)[2..-1]
    contains -- "$at $word" %(paths)s; and set at "$at $word"
  end
  test "$at" = "$argv"
end
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    parser.set_defaults(run=_run)


def _run(args: Namespace) -> None:
    commands = dict(walk(build_parser(), "hermes-tui"))
    script = _fish(commands) if args.shell == "fish" else _bash(commands)
    print(_ZSH + script if args.shell == "zsh" else script, end="")


def walk(parser: ArgumentParser, path: str) -> Iterator[tuple[str, list[Action]]]:
    """Each command, such as `hermes-tui profiler top`, with its arguments."""
    yield path, parser._actions
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, child in action.choices.items():
                yield from walk(child, f"{path} {name}")


def _choices(action: Action) -> str:
    return " ".join(map(str, action.choices or ()))


def _bash(commands: dict[str, list[Action]]) -> str:
    values, words = [], []
    for path, actions in commands.items():
        by_choices: dict[str, list[str]] = {}
        for action in actions:
            if action.option_strings and action.nargs != 0:  # with no choices, the shell offers files
                by_choices.setdefault(_choices(action), []).extend(
                    f'"{path} {flag}"' for flag in action.option_strings
                )
        values += [
            f'    {"|".join(patterns)}) words="{choices}" ;;' for choices, patterns in by_choices.items()
        ]
        flags = " ".join(flag for action in actions for flag in action.option_strings)
        names = " ".join(_choices(action) for action in actions if not action.option_strings).strip()
        words.append(f'      "{path}") [[ $current == -* ]] && words="{flags}" || words="{names}" ;;')
    paths = "|".join(f'"{path}"' for path in commands)
    return _BASH % {"paths": paths, "values": "\n".join(values), "words": "\n".join(words)}


def _fish(commands: dict[str, list[Action]]) -> str:
    lines = []
    for path, actions in commands.items():
        for action in actions:
            words = ["complete", "-c", "hermes-tui", "-n", f"__hermes_tui_at {path}"]
            for flag in action.option_strings:
                words += ["-l" if flag.startswith("--") else "-s", flag.lstrip("-")]
            if action.option_strings:
                words += ["-d", (action.help or "").replace("%%", "%"), *["-r"] * (action.nargs != 0)]
            if action.choices:
                words += ["-f", "-a", _choices(action)]
            if action.option_strings or action.choices:
                lines.append(f"{shlex.join(words)}\n")
    return _FISH % {"paths": shlex.join(commands)} + "".join(lines)
