import pytest

from tests.support.command import run
from tests.support.model_server import MINI, ModelServer
from tests.support.scripted_gateway import write_gateway
from tests.support.suites import bubblewrap, write_hermit_task


@pytest.fixture(autouse=True)
def a_suite_and_a_gateway(tmp_path, monkeypatch):
    bubblewrap()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JUDGE_MODEL", raising=False)
    write_gateway(tmp_path)
    write_hermit_task(tmp_path / "suite" / "task_fits.md", "Hello")
    newer = "psql -c \"INSERT INTO agent_policies (id) VALUES ('deny')\""
    write_hermit_task(tmp_path / "suite" / "task_newer.md", "Hello", post=newer)


def reasons(*words):
    rows = run("benchmark", "suite", "suite", "--check", "--json", *words).json["rows"]
    return [row["reason"] for row in rows]


def test_check_names_the_tasks_that_this_gateway_is_too_old_for():
    [fits, newer] = reasons("--agent", "openhermit", "--gateway", "gateway.yaml")
    assert fits is None and "has no table agent_policies" in newer


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"gateway": "echo Error: no licence; false"}, "the gateway ended with status 1 (Error: no licence)"),
        ({"programs": ["."]}, "would show the agent the graders"),
    ],
)
def test_check_says_what_is_wrong_with_the_gateway(tmp_path, settings, words):
    write_gateway(tmp_path, **settings)
    assert [words in reason for reason in reasons("--gateway", "gateway.yaml")] == [True, True]


def test_trials_run_side_by_side_and_the_rest_is_left_out():
    with ModelServer() as server:
        words = ["--model", MINI, "--base-url", server.base_url, "--iterations", "2", "--parallel", "2"]
        done = run("benchmark", "suite", "suite", "--gateway", "gateway.yaml", "--json", *words)
    assert [trial["score"] for trial in done.json["trials"]] == [1, 1]
    assert "task_newer is left out" in done.err


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["--agent", "openhermit"], "Name one with --gateway"),
        (["--agent", "hermes", "--gateway", "gateway.yaml"], "Give --agent openhermit"),
        (["--gateway", "gone.yaml"], "gone.yaml: No such file"),
        (["--gateway", "gateway.yaml", "--allow-network", "--parallel", "2"], "Give --parallel 1"),
    ],
)
def test_options_that_cannot_work_are_refused(words, remedy):
    done = run("benchmark", "suite", "suite", "--model", MINI, *words)
    assert done.status == 2 and remedy in done.err
