"""Where an option may stand."""

import pytest

from tests.support.command import run


def test_shared_options_mean_the_same_in_every_place(sample_home, tmp_path):
    shared = ["--hermes-home", sample_home("0.19"), "--profile", "office", "--ledger", tmp_path / "own.db"]
    command = ["profiler", "list"]
    reports = [
        run(*command[:place], *shared, "--offline", "--json", *command[place:]).json for place in range(3)
    ]
    assert reports[0] == reports[1] == reports[2]
    assert [row["profile"] for row in reports[0]["rows"]] == ["office"]


@pytest.mark.parametrize(
    "option", ["--since 7d", "--limit=2", "--format csv", "--export calls", "--unpriced"]
)
def test_an_export_option_before_a_command_is_never_ignored(option):
    outcome = run("--offline", *option.split(), "profiler", "list")
    assert (outcome.status, outcome.out) == (2, "")
    assert f"{option.split()[0]} does nothing before `profiler`" in outcome.err


def test_a_value_may_be_spelled_like_the_command(tmp_path):
    outcome = run("--profile", "profiler", "--hermes-home", tmp_path / "none", "profiler", "list")
    assert "does nothing" not in outcome.err and "expected one argument" not in outcome.err
