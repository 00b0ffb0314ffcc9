import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hermes_tui.app import HermesTui, screenshot
from hermes_tui.engines.demo import DemoActivity
from hermes_tui.engines.files import data_dir
from hermes_tui.engines.hermes.home import Home
from hermes_tui.engines.workspace import Workspace
from hermes_tui.screens.key_page import key_page
from hermes_tui.screens.top import TopTab
from tests.support.pilot import DEMO_NOW, press, running, screen_text, settle, wait_for

HOSTILE = "[/x][b]\x1b]0;t\x07\x1b[31m日本語🙂\u202e"


async def test_without_a_home_the_demo_is_offered(tmp_path):
    async with running(tmp_path / "absent") as pilot:
        assert "There is no Hermes home here" in screen_text(pilot.app)
        await pilot.press("d")
    assert pilot.app.return_value == "demo"
    assert not (tmp_path / "absent").exists()


async def test_an_empty_home_says_what_would_fill_it(tmp_path):
    async with running(tmp_path) as pilot:
        assert "Talk to Hermes" in screen_text(pilot.app)
        assert "Press t" in await press(pilot, "2")
        assert "Press t" in await press(pilot, "3")


async def test_a_source_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "state.db").write_bytes(b"not a database" * 200)
    async with running(tmp_path, follow=True, size=(200, 24)) as pilot:
        await wait_for(pilot, "state.db")


async def test_live_moves_as_hermes_works(demo):
    async with running(demo, follow=True, now=DEMO_NOW) as pilot:
        tab = pilot.app.shell.view
        before = tab.live.today.llm_calls
        activity = DemoActivity(demo)
        for second in range(5, 60, 5):
            activity.step(DEMO_NOW + second)
        await wait_for(pilot, lambda: tab.live.today.llm_calls > before)
        await wait_for(pilot, f"{tab.live.today.llm_calls} calls")


async def test_range_and_theme_are_remembered(tmp_path):
    async with running(tmp_path) as pilot:
        await press(pilot, "t", "ctrl+t", "down", "enter")
    async with running(tmp_path) as pilot:
        assert "30 days" in screen_text(pilot.app)
        assert pilot.app.theme == "hermes-light"


async def test_the_palette_runs_the_same_actions(tmp_path):
    async with running(tmp_path) as pilot:
        await press(pilot, "colon", *"top tab")
        await wait_for(pilot, "Top tab")
        await press(pilot, "enter")
        await wait_for(pilot, "costliest")


@pytest.mark.parametrize("method", ["__init__", "compose", "load", "on_show"])
async def test_a_failing_tab_leaves_the_others_working(tmp_path, monkeypatch, method):
    def fail(*_):
        raise ValueError("sk-" + "secret")

    async with running(tmp_path, faults=True) as pilot:
        with monkeypatch.context() as patch:
            patch.setattr(TopTab, method, fail, raising=False)
            await pilot.press("3")
            await wait_for(pilot, "cannot be shown")
        assert "sk-secret" not in screen_text(pilot.app) + (data_dir() / "error-report.txt").read_text()
        assert "Burn rate" in await press(pilot, "1")
        assert "No single calls" in await press(pilot, "3", "r")


async def test_a_crash_prints_a_short_message_and_no_variables(tmp_path, capsys):
    app = HermesTui(Workspace((Home(tmp_path),)), follow=False)

    def crash(key="sk-" + "secret"):
        raise ValueError(key)

    with pytest.raises(ValueError, match="secret"):
        async with app.run_test() as pilot:
            await settle(pilot)
            app.call_next(crash)
            await wait_for(pilot, lambda: app.return_code == 1)
    printed = capsys.readouterr().err
    assert "ValueError" in printed
    assert "sk-secret" not in printed


async def test_outside_text_stays_text(sample_home):
    home = sample_home()
    for log in home.rglob("agent.log*"):
        log.unlink()
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute("UPDATE sessions SET title = ? || id, model = ?", (HOSTILE, HOSTILE))
        db.execute("UPDATE OR IGNORE session_model_usage SET model = ?", (HOSTILE,))
        db.execute("UPDATE messages SET content = ?", (HOSTILE,))
    async with running(home, size=(120, 40)) as pilot:
        await press(pilot, "T", "T", "T")
        for keys in ("1", "2", "enter", "enter", "enter", "2 g g", "3"):
            text = await press(pilot, *keys.split())
            assert "[/x][b]" in text, keys
            assert not set(text) & set("\x1b\x07\u202e")
            assert {strip.cell_length for strip in pilot.app.screen._compositor.render_strips()} == {120}


@pytest.mark.parametrize(("seed", "size"), [(1, (80, 24)), (2, (20, 5))])
async def test_random_keys_break_nothing(demo, tmp_path, monkeypatch, seed, size):
    monkeypatch.chdir(tmp_path)
    keys = "1 2 3 up down left right end pagedown tab space slash dollar_sign question_mark exclamation_mark"
    keys = [*keys.split(), *"sSgGcmfnoabtper", *["enter"] * 8, *["escape"] * 5]
    chance = random.Random(seed)
    async with running(demo, now=DEMO_NOW, size=size) as pilot:
        for _ in range(70):
            await pilot.press(chance.choice(keys))
        await pilot.resize_terminal(80, 24)
        assert "Burn rate" in await press(pilot, "escape", "escape", "escape", "1", "1")


async def test_a_picture_needs_no_terminal_and_no_network(demo):
    workspace = Workspace((Home(demo),), timezone="UTC", offline=True)
    picture = await screenshot(workspace, "top", (100, 30), clock=lambda: DEMO_NOW)
    assert "costliest" in picture
    assert "https://" not in picture


def test_the_page_of_keys_is_current():
    page = Path(__file__).parents[2] / "docs" / "keys.md"
    assert page.read_text(encoding="utf-8") == key_page(), "run scripts/make_pictures.py"
