import argparse
import json
import sys
from types import SimpleNamespace

import pytest

from hermes_tui.plugin import launcher
from hermes_tui.plugin.commands import register_commands


@pytest.fixture
def registered(tmp_path, monkeypatch):
    """The commands, with a program of the test's choosing noted as hermes-tui."""

    def register(program):
        monkeypatch.setattr(launcher, "__file__", str(tmp_path / "launcher.py"))
        monkeypatch.setenv("PATH", str(tmp_path))
        command = [sys.executable, "-c", program] if program else [str(tmp_path / "gone")]
        (tmp_path / launcher.FILE_NAME).write_text(json.dumps({"command": command}))
        parser, chat = argparse.ArgumentParser(), {}
        actions = parser.add_subparsers()

        def register_cli_command(name, summary, set_up, handler):
            set_up(command := actions.add_parser(name, help=summary))
            command.set_defaults(func=handler)

        def register_command(name, handler, description):
            chat[name] = handler

        register_commands(
            SimpleNamespace(register_cli_command=register_cli_command, register_command=register_command),
            tmp_path,
        )
        return parser, chat["cost"]

    return register


@pytest.mark.parametrize(
    "words", [["profiler", "--help"], ["benchmark", "run", "-o", "a b", "-h"], ["profiler"]]
)
def test_every_word_and_the_exit_status_pass_through(registered, words, capfd, tmp_path):
    parser, _ = registered("import os, sys; print(sys.argv[1:], os.environ['HERMES_HOME']); sys.exit(3)")
    args = parser.parse_args(words)
    with pytest.raises(SystemExit, match="3"):
        args.func(args)
    assert capfd.readouterr().out == f"{words} {tmp_path}\n"


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        ("import sys; print(*sys.argv[1:]); sys.exit(1)", "profiler budget --brief"),
        ("import sys; sys.exit('Traceback\\nNo module named hermes_tui')", "No module named hermes_tui"),
        (None, "hermes-tui has moved or is gone. Run `hermes-tui recorder install` again."),
    ],
)
async def test_cost_answers_with_the_report_or_the_reason(registered, program, answer):
    assert await registered(program)[1]("") == answer


def test_a_moved_hermes_tui_is_found_on_the_path(registered, tmp_path):
    registered(None)
    (tmp_path / "hermes-tui").touch(0o755)
    assert launcher.command() == [str(tmp_path / "hermes-tui")]
