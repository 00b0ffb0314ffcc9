import json
import subprocess

import pytest

from hermes_tui.plugin.routing_settings import MODES
from tests.support.command import run, started

LABELLED = [
    {"text": "read /tmp/foo.txt", "category": "file", "also": []},
    {"text": "turn off the kitchen lights", "category": "Kanban"},
]


def test_hint_narrows_only_above_the_threshold():
    narrow = run("router", "hint", "remind me every friday at 9 to send the invoice").json
    assert (narrow["category"], narrow["mode"]) == ("cron", "narrow")
    assert "cronjob" in narrow["enabled_toolsets"] and "cronjob" not in narrow["dropped_tools"]
    full = run("router", "hint", "remind me every friday", "--threshold", "1").json
    assert full["mode"] == "fallback_full_surface"
    assert set(full["enabled_toolsets"]) == {*narrow["enabled_toolsets"], *narrow["dropped_toolsets"]}


@pytest.mark.parametrize(
    "words", [(), ("x", "--stdin"), ("x", "--threshold", "nan"), ("x", "--threshold", "95")]
)
def test_bad_usage_of_hint(words):
    assert run("router", "hint", *words).status == 2


def test_stdin_answers_each_line_at_once_even_a_bad_one():
    lines = ['{"text": "read a.txt"}', "{", "[" * 100_000, '{"text": 3}', json.dumps({"text": "x" * 2**24})]
    with started("router", "hint", "--stdin", stdin=subprocess.PIPE) as process:
        answers = []
        for line in (*lines, lines[0]):
            print(line, file=process.stdin, flush=True)
            answers.append(json.loads(process.stdout.readline()))
        process.stdin.close()
        assert process.wait(60) == 0
    assert ["error" in answer for answer in answers] == [False, True, True, True, True, False]
    assert answers[-1]["category"] == "file"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_eval_scores_the_good_lines_and_names_the_bad(tmp_path, encoding):
    path = tmp_path / "messages.jsonl"
    path.write_bytes(
        "\r\n".join([*map(json.dumps, LABELLED), "", '{"text": "x", "category": "?"}']).encode(encoding)
    )
    outcome = run("router", "eval", path, "--json")
    assert (outcome.json["top1"], outcome.json["totals"]["messages"]) == (0.5, 2)
    assert "line 4: '?' is not a category" in outcome.err
    assert all(word in run("router", "eval", path).out for word in ("Confusions", "Calibration", "Recall"))


def test_eval_refuses_a_file_with_no_messages(tmp_path):
    (tmp_path / "empty.jsonl").touch()
    outcome = run("router", "eval", tmp_path / "empty.jsonl")
    assert outcome.status == 2 and "empty.jsonl: there are no messages" in outcome.err


def test_modes_are_set_for_all_platforms_and_narrow_for_one(tmp_path):
    def mode(*words):
        return run("router", "mode", *words, "--hermes-home", tmp_path, "--json")

    assert mode().json["mode"] == "off" and not (tmp_path / "profiler").exists()
    assert "recorder install" in mode("observe").err
    assert mode("narrow").status == 2
    expected = {"mode": "observe", "platforms": {"cron": "narrow"}, "threshold": 0.8}
    assert mode("narrow", "--platform", "Cron", "--threshold", "0.8").json == expected
    assert run("router", "hint", "hello", "--hermes-home", tmp_path).json["threshold"] == 0.8
    assert all(mode(name, "--platform", "cli").json["platforms"]["cli"] == name for name in MODES)
    assert mode("off").json["platforms"] == {}
    (tmp_path / "profiler" / "router.json").write_text('{"mode": "always"}')
    assert "router.json: 'always' is not a mode" in mode("hint").err
