import pytest

from tests.support.command import run


@pytest.mark.parametrize(
    ("typed", "meant", "helper"),
    [
        ("top", "hermes-tui profiler top", "hermes-tui"),
        ("advice", "hermes-tui advise", "hermes-tui"),
        ("plugins lst", "hermes-tui plugins list", "hermes-tui plugins"),
        ("profiler top --sinse=3d", "--since", "hermes-tui profiler top"),
    ],
)
def test_a_slip_is_told_what_was_meant(typed, meant, helper):
    outcome = run(*typed.split())
    mistake, where = outcome.err.splitlines()
    assert outcome.status == 2 and mistake.endswith(f"Did you mean `{meant}`?")
    assert where == f"See `{helper} --help`."


def test_nothing_is_guessed_for_a_word_like_no_other():
    outcome = run("xyzzy")
    assert outcome.status == 2 and "`xyzzy` is not a command.\n" in outcome.err


def test_a_group_alone_lists_its_commands():
    outcome = run("profiler")
    assert outcome.status == 2 and "the costliest, slowest or largest calls" in outcome.err


def test_usage_is_one_line_with_what_must_be_given():
    assert run("profiler", "what-if", "--help").out.startswith(
        "usage: hermes-tui profiler what-if [OPTIONS] --model M [ID]\n\n"
    )
