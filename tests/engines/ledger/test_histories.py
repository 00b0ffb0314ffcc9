"""Histories that the sample homes do not have, against their true bill."""

from datetime import timedelta, timezone

import pytest

from tests.support.command import export
from tests.support.history import BY_KEY, BY_PLAN, MINI, SONNET, History, Way, moment

NOON = moment("2026-10-30T12:00")
DAY = 86400
both_versions = pytest.mark.parametrize("by_model", [True, False], ids=["0.19", "0.13"])


def assert_billed(history):
    totals = export(history.path)["totals"]
    assert (totals["llm_calls"], totals["cost_usd"]) == (history.calls, pytest.approx(history.usd))


def calls_by_day(history, *options):
    rows = export(history.path, "summary", "--group-by", "day", *options)["rows"]
    return {row["key"]: row["llm_calls"] for row in rows if row["llm_calls"]}


def starts(history):
    return sorted(row["started_at"][:19] for row in export(history.path, "calls")["rows"])


def test_an_upgraded_session_that_returns_to_a_model_is_counted_once(tmp_path):
    history = History(tmp_path, by_model=False)
    history.turn("s", NOON, SONNET)
    history.turn("s", NOON + 60, MINI)
    history.upgrade()
    history.turn("s", NOON + 600, MINI)
    assert_billed(history)


def test_an_upgraded_session_keeps_the_split_that_came_after(tmp_path):
    history = History(tmp_path, by_model=False)
    history.turn("s", NOON, SONNET)
    history.turn("s", NOON + 60, BY_KEY)
    history.upgrade()
    history.is_logging = False
    history.turn("s", NOON + 600, MINI)
    assert_billed(history)


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_upgraded_session_keeps_its_days(tmp_path, goes_on):
    history = History(tmp_path, by_model=False)
    history.is_logging = False
    for day in range(3):
        history.turn("s", NOON + day * DAY)
    history.upgrade()
    expected = {"2026-10-30": 1, "2026-10-31": 1, "2026-11-01": 1}
    if goes_on:
        history.turn("s", NOON + 3 * DAY, MINI)
        history.turn("s", NOON + 4 * DAY, MINI)
        expected |= {"2026-11-02": 1, "2026-11-03": 1}
    assert calls_by_day(history) == expected


@pytest.mark.parametrize("ways", [(BY_KEY, BY_PLAN), (BY_PLAN, BY_KEY)])
def test_one_model_by_key_and_by_plan_with_half_of_the_log(tmp_path, ways):
    history = History(tmp_path)
    for place, way in enumerate([ways[0]] * 2 + [ways[1]] * 3):
        history.is_logging = place >= 2
        history.turn("s", NOON + place * 60, way)
    assert_billed(history)


@both_versions
def test_a_model_switch_with_half_of_the_log(tmp_path, by_model):
    history = History(tmp_path, by_model=by_model)
    for place, way in enumerate([SONNET] * 3 + [MINI] * 2):
        history.is_logging = place >= 2
        history.turn("s", NOON + place * 60, way)
    assert_billed(history)


def test_a_switch_to_a_local_server_is_not_charged_at_a_hosted_rate(tmp_path):
    history = History(tmp_path, by_model=False)
    local = Way("deepseek/deepseek-r1", "custom", "http://localhost:8000/v1", (0, 0))
    history.turn("s", NOON)
    client = f"provider=custom base_url={local.base_url} model={local.model}"
    history.log("s", NOON + 50, f"OpenAI client created (agent_init, shared=True) thread=Main:1 {client}")
    export(tmp_path)
    history.turn("s", NOON + 60, local)
    assert_billed(history)
    assert export(tmp_path, "calls")["rows"][0]["cost_source"] == "local_model_unconfigured"


@pytest.mark.parametrize(("second", "is_estimated"), [(SONNET, False), (MINI, True)])
def test_a_sum_that_hermes_priced_otherwise_is_an_estimate(tmp_path, second, is_estimated):
    history = History(tmp_path, by_model=False)
    history.is_logging = False
    history.turn("s", NOON)
    history.turn("s", NOON + 60, second)
    history.sql("UPDATE sessions SET estimated_cost_usd = ?", history.usd)
    assert export(tmp_path)["totals"]["estimated"] is is_estimated


@pytest.mark.parametrize(("model", "usd"), [(BY_PLAN.model, 0), (MINI.model, 0.15)])
def test_a_plan_covers_an_auxiliary_retry_and_no_fallback(tmp_path, model, usd):
    history = History(tmp_path)
    history.turn("s", NOON, BY_PLAN)
    history.sql(
        "INSERT INTO session_model_usage (session_id, model, task, api_call_count, input_tokens) "
        "VALUES ('s', ?, 'compression', 1, 1000000)",
        model,
    )
    assert export(tmp_path)["totals"]["cost_usd"] == pytest.approx(usd)


def test_a_compressed_turn_with_half_of_a_log_from_another_zone(sample_home):
    home = sample_home("0.13")
    log = home / "logs" / "agent.log"
    text = log.read_text()
    start = text.rindex("\n", 0, text.index("054244_a5fb38] run_agent: API call #1:"))
    log.write_text(text[start + 1 :].replace("2026-12-25 05:", "2026-12-25 11:"))
    report = export(home, "calls", "--timezone", "UTC")
    assert {row["started_at"][:13] for row in report["rows"]} == {"2026-12-25T05"}
    assert report["totals"]["tool_calls"] == 28


def test_another_models_replies_do_not_date_a_remainder(tmp_path):
    history = History(tmp_path)
    for place, way in enumerate([SONNET, MINI, MINI, MINI, MINI, SONNET]):
        history.is_logging = way is MINI
        history.turn("s", NOON + (place + 3) // 4 * DAY + place * 60, way)
    assert calls_by_day(history) == {"2026-10-30": 1, "2026-10-31": 4, "2026-11-01": 1}


@both_versions
@pytest.mark.parametrize("goes_on", [False, True])
def test_a_review_whose_first_line_rotated_away_comes_on_top(tmp_path, by_model, goes_on):
    history = History(tmp_path, by_model=by_model)
    history.is_logging = False
    for place in range(4):
        history.turn("s", NOON + place * 60)
    history.begin_review("s", NOON + 183)
    history.is_logging = True
    history.review_call("s", NOON + 185)
    history.review_call("s", NOON + 188)
    history.log("s", NOON + 188.1, "Turn ended: reason=text_response")
    if goes_on:
        history.turn("s", NOON + 300)
    assert_billed(history)


@both_versions
def test_a_review_that_overlaps_the_next_turn(tmp_path, by_model):
    history = History(tmp_path, by_model=by_model)
    history.turn("s", NOON)
    history.begin_review("s", NOON + 3)
    history.begin("s", NOON + 4)
    history.review_call("s", NOON + 4.6)
    history.call("s", NOON + 5.6)
    history.review_call("s", NOON + 6.2, prompt=12_500)
    history.call("s", NOON + 7.2, prompt=11_000)
    history.log("s", NOON + 7.3, "Turn ended: reason=text_response")
    history.review_call("s", NOON + 7.8, prompt=13_000)
    assert_billed(history)
    rows = export(tmp_path, "calls")["rows"]
    assert {row["input_tokens"] for row in rows if row["purpose"] == "review"} == {12_000, 12_500, 13_000}


@both_versions
@pytest.mark.parametrize("minutes", [345, -480])
@pytest.mark.parametrize("lost", ["nothing", "first turn"])
def test_a_log_in_another_zone(tmp_path, by_model, minutes, lost):
    history = History(tmp_path, by_model=by_model, log_zone=timezone(timedelta(minutes=minutes)))
    history.is_logging = lost != "first turn"
    history.turn("s", NOON)
    history.is_logging = True
    history.turn("s", NOON + 60)
    history.turn("t", NOON + 120)
    assert [start[:16] for start in starts(history)] == [f"2026-10-30T12:0{minute}" for minute in range(3)]


@both_versions
def test_a_log_that_ends_early_does_not_shift_by_chance(tmp_path, by_model):
    history = History(tmp_path, by_model=by_model)
    for place, seconds in enumerate([0, 60, 130, 3660]):
        history.is_logging = place in (1, 2)
        history.turn("s", NOON + seconds)
    rows = [row for row in export(tmp_path, "calls")["rows"] if row["origin"] == "log"]
    assert sorted(row["started_at"][11:16] for row in rows) == ["12:01", "12:02"]


@both_versions
def test_a_turn_whose_first_line_rotated_away_is_no_review(tmp_path, by_model):
    history = History(tmp_path, by_model=by_model)
    history.is_logging = False
    history.turn("s", NOON)
    history.begin("s", NOON + 60)
    history.is_logging = True
    history.call("s", NOON + 62)
    history.log("s", NOON + 62.1, "Turn ended: reason=text_response")
    assert_billed(history)


@both_versions
def test_remainders_follow_the_days_that_are_asked_for(tmp_path, by_model):
    history = History(tmp_path, by_model=by_model)
    history.is_logging = False
    for at in ("18:00", "18:10", "18:20"):
        history.turn("s", moment(f"2026-10-31T{at}"))
    assert calls_by_day(history) == {"2026-10-31": 3}
    assert calls_by_day(history, "--timezone", "Asia/Kathmandu") == {"2026-10-31": 2, "2026-11-01": 1}


def test_a_branch_of_a_session_that_was_resumed_counts_no_tool_again(tmp_path):
    history = History(tmp_path, by_model=False)
    history.begin("s", NOON, text="List the files")
    history.call("s", NOON + 2)
    history.message("s", NOON + 3, "tool", "{}", "call_1")
    history.call("s", NOON + 5)
    history.sql(
        "INSERT INTO sessions (id, source, started_at, parent_session_id) VALUES ('b', 'cli', ?, 's')",
        NOON + 60,
    )
    history.sql(
        "INSERT INTO messages (session_id, timestamp, role, content, tool_call_id, tool_name) "
        "SELECT 'b', ?, role, content, tool_call_id, tool_name FROM messages",
        NOON + 60,
    )
    assert export(tmp_path)["totals"]["tool_calls"] == 1


@pytest.mark.parametrize("started_at", ["soon", 0, -5, NOON * 1000, "2026-10-30T12:00:00+00:00"])
def test_a_session_with_no_usable_start_is_dated_by_its_calls(tmp_path, started_at):
    history = History(tmp_path)
    history.turn("s", NOON)
    history.sql("UPDATE sessions SET started_at = ?", started_at)
    assert_billed(history)
    assert export(tmp_path, "sessions")["rows"][0]["started_at"].startswith("2026-10-30T12:00")


def test_a_remainder_is_priced_at_the_tier_of_its_mean_call(tmp_path):
    history = History(tmp_path)
    history.is_logging = False
    for place in range(5):
        history.turn("s", NOON + place * 60, prompt=150_000)
    assert_billed(history)


def test_profiles_may_share_a_session_id_under_any_path(tmp_path):
    first = History(tmp_path / "a b?c#d%41 ü")
    second = History(first.path / "profiles" / "büro")
    first.turn("s", NOON)
    second.turn("s", NOON, MINI)
    rows = export(first.path, "sessions")["rows"]
    assert {row["profile"]: row["tree_cost_usd"] for row in rows} == pytest.approx(
        {"default": first.usd, "büro": second.usd}
    )
