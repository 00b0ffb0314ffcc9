import json

import pytest

from hermes_tui.engines.router import history
from hermes_tui.engines.router.savings import ASKING_TOKENS
from hermes_tui.engines.router.surface import WAY_BACK_TOKENS
from tests.support.chats import FILE_MESSAGE, PROMPT, ChatHome
from tests.support.command import export, run

READ, WRITE, OUTPUT = 1e-6, 12.5e-6, 10e-6
READING = (FILE_MESSAGE, "read_file")
DROPPED = 3000 - WAY_BACK_TOKENS


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Every session is offered `cronjob`, at a size that does not hang on how tokens are estimated."""
    monkeypatch.setattr(history, "surface_of", lambda *_: {"cronjob": 3000})
    return ChatHome(tmp_path / "home")


def replay(home, *words):
    return run("router", "replay", "--hermes-home", home.path, "--json", "--threshold", "0.5", *words).json


@pytest.mark.parametrize("logged", [True, False])
def test_a_cold_session_saves_one_write_and_the_reads(home, logged):
    home.chat((*READING, "read_file"), logged=logged)
    totals = replay(home)["totals"]
    assert (totals["narrowed"], totals["misses"], totals["recall"]) == (1, 0, 1)
    assert totals["saved_usd"] == pytest.approx(DROPPED * (WRITE + 2 * READ))


def test_leaving_a_warm_prefix_loses_money(home):
    home.chat(READING, is_warm=True)
    (row,) = replay(home)["rows"]
    assert row["saved_usd"] == pytest.approx(2 * DROPPED * READ - (PROMPT - DROPPED) * (WRITE - READ))
    assert row["recommended_mode"] == "observe"
    assert "would lose" in row["reason"] and "cache writes" in row["reason"]


def test_narrowed_sessions_warm_each_other_and_not_the_full_ones(home):
    home.chat(READING, gap=60)
    home.chat(READING, is_warm=True, gap=60)
    assert replay(home)["totals"]["cache_usd"] == 0
    home.chat(("thanks!",), is_warm=True, gap=60)
    assert replay(home)["totals"]["cache_usd"] == pytest.approx(PROMPT * (WRITE - READ))


def test_a_miss_costs_a_call_and_a_rewrite_and_ends_the_saving(home):
    session = home.chat(READING, ("now do that every morning", "cronjob", "terminal"))
    result = replay(home)
    miss = (PROMPT - DROPPED) * READ + ASKING_TOKENS * OUTPUT + PROMPT * (WRITE - READ)
    assert result["totals"]["saved_usd"] == pytest.approx(DROPPED * (WRITE + READ) - miss)
    (row,) = result["views"]["misses"]["rows"]
    assert (row["session_id"], row["turn"], row["tool"], row["category"]) == (session, 2, "cronjob", "file")
    assert replay(home, "--threshold", "1")["totals"]["saved_usd"] == 0


def test_text_is_quoted_only_when_asked(home):
    home.chat(READING, ("every morning, zebra", "cronjob"))
    assert "zebra" not in json.dumps([replay(home), export(home.path, "router")])
    assert "zebra" in json.dumps(replay(home, "--show-text"))
    assert "zebra" not in json.dumps(replay(home, "--show-text", "--redact"))


def test_each_platform_gets_its_own_advice(home):
    for _ in range(20):
        home.chat(READING, source="telegram")
        home.chat(READING, ("do it daily", "cronjob"))
    home.chat(READING, source="slack")
    home.chat(READING, source="discord", model="acme/unknown")
    rows = {row["platform"]: row for row in replay(home)["rows"]}
    assert [name for name, row in rows.items() if row["recommended_mode"] == "narrow"] == ["telegram"]
    assert "mostly to misses" in rows["cli"]["reason"]
    assert "Too few" in rows["slack"]["reason"]
    assert (rows["discord"]["saved_usd"], rows["discord"]["unpriced_sessions"]) == (None, 1)
    assert replay(home, "--platform", "slack")["totals"]["sessions"] == 1
    assert replay(home, "--sessions", "3")["totals"]["sessions"] == 3


def test_unknown_tools_are_never_missed_and_compression_copies_count_once(home):
    home.chat((FILE_MESSAGE, "mcp__notes__find"), ("[CONTEXT COMPACTION] summary",), (FILE_MESSAGE,))
    totals = replay(home)["totals"]
    assert (totals["messages"], totals["misses"]) == (1, 0)


@pytest.mark.parametrize("version", ["0.19", "0.13"])
def test_homes_that_hermes_wrote(sample_home, version):
    totals = export(sample_home(version), "router")["totals"]
    assert 0 < totals["sessions"] <= totals["messages"] and totals["removed_usd"] > 0
    assert totals["saved_usd"] == pytest.approx(
        totals["removed_usd"] - totals["cache_usd"] - totals["miss_usd"]
    )
