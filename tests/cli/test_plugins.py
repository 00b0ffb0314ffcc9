import subprocess
import sys

import pytest

from tests.support.command import export, run
from tests.support.plugins import HEALTHY, SCHEMA, fake_hermes, write_files, write_plugin

TOOL = (
    f"{SCHEMA}def register(ctx):\n    ctx.register_tool('terminal', 'terminal', SCHEMA, lambda args, "
    "**kw: '')\n"
)
DEAF = HEALTHY.replace("**kwargs", "")


@pytest.fixture(autouse=True)
def hermes(tmp_path, monkeypatch):
    files = {"plugins/tidy/plugin.yaml": "name: tidy", "plugins/tidy/__init__.py": HEALTHY}
    monkeypatch.setenv("HERMES_TUI_HERMES_PYTHON", str(fake_hermes(tmp_path / "venv", files=files)))
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


@pytest.fixture
def home(tmp_path):
    write_plugin(tmp_path / "home", "sound", more="author: Ada")
    write_plugin(tmp_path / "home", "deaf", DEAF, enable=False)
    return tmp_path / "home"


def plugins(home, *words):
    return run("plugins", *words, "--hermes-home", home)


def test_people_get_a_panel_for_each_plugin_and_a_summary(home):
    outcome = plugins(home, "audit")
    assert outcome.status == 1
    assert outcome.out.index("deaf") < outcome.out.index("sound")
    for text in (
        "hook_signature  __init__.py:1",
        "def seen():",
        "Add `**kwargs`",
        "Ada",
        "1 healthy plugin bundled",
        "3: 1 enabled, 2 disabled",
        "1 error, 0 warnings",
        "on_session_start (1)",
    ):
        assert text in outcome.out
    assert "tidy" not in outcome.out and "__init__:seen" not in outcome.out
    assert "on_session_start → __init__:seen" in plugins(home, "audit", "-v", "--plugin", "tidy").out


def test_the_status_follows_what_is_audited(home):
    assert plugins(home, "audit", "--only-enabled", "--strict").status == 0
    write_plugin(home, "loose", files={"plugin.yaml": ""})
    assert [plugins(home, "audit", "--plugin", "LOOSE", *flag).status for flag in ([], ["--strict"])] == [
        0,
        1,
    ]
    unknown = plugins(home, "audit", "--plugin", "sond")
    assert (unknown.status, "Did you mean `sound`?" in unknown.err) == (2, True)


def test_only_enabled_keeps_a_plugin_that_the_config_fails_to_enable(home):
    write_plugin(home, "folder", files={"plugin.yaml": "name: named"})
    assert list(plugins(home, "audit", "--only-enabled", "--json").json) == ["named", "sound"]


def test_json_has_the_promised_fields_and_covers_every_profile(home):
    write_plugin(home / "profiles" / "office", "mail", more="released: 2026-01-01\nratio: .nan")
    results = plugins(home, "audit", "--json").json
    assert list(results) == ["tidy", "deaf", "sound", "office:mail"]
    promised = (
        "plugin_name plugin_path status verdict manifest issues warnings is_enabled hook_handlers_found "
        "toolsets_provided"
    )
    assert set(promised.split()) <= set(results["deaf"])
    assert {"code", "message", "file", "line", "fix"} <= set(results["deaf"]["issues"][0])
    assert list(plugins(home, "audit", "--json", "--profile", "office").json) == ["tidy", "mail"]


def test_a_repository_needs_no_home_and_annotates_a_pull_request(tmp_path, monkeypatch):
    write_plugin(tmp_path / "repo", "a,b", DEAF, "requires_env: [EXAMPLE_UNSET_KEY]")
    monkeypatch.chdir(tmp_path / "repo")
    outcome = run("plugins", "audit", ".", "--format", "github")
    annotation, summary = outcome.out.splitlines()
    assert annotation.startswith(
        "::error file=plugins/a%2Cb/__init__.py,line=1,title=hook_signature in a%2Cb::`seen`"
    )
    assert (outcome.status, summary.startswith("1 plugin, 1 error, 0 warnings")) == (1, True)
    assert run("plugins", "audit", "absent").status == 2


def test_a_repository_may_be_a_package_with_an_entry_point(tmp_path):
    project = (
        '[project]\nname = "t"\n[project.entry-points."hermes_agent.plugins"]\ntides = "tides:register"\n'
    )
    write_files(tmp_path / "repo", {"pyproject.toml": project, "src/tides/__init__.py": HEALTHY})
    (error,) = run("plugins", "audit", tmp_path / "repo", "--json").json["tides"]["issues"]
    assert (error["code"], error["line"]) == ("entry_point_function", 4)


def test_hooks_are_listed_in_the_order_of_calling(home):
    write_plugin(home, "first")
    answer = plugins(home, "hooks", "--type", "on_session_start", "--json").json
    assert [(row["plugin"], row["order"]) for row in answer["rows"]] == [
        ("first", 1),
        ("sound", 2),
        ("tidy", None),
        ("deaf", None),
    ]
    assert "never fires on_tool_call: use pre_tool_call" in plugins(home, "hooks").out
    assert plugins(home, "hooks", "--type", "on_sesion_start").status == 2


def test_toolsets_have_their_size_and_their_use(sample_home):
    write_plugin(home := sample_home(), "shell", TOOL)
    (row,) = plugins(home, "toolsets", "--json").json["rows"]
    used = export(home, "summary", "--group-by", "tool", "--profile", "default")["rows"]
    assert row["calls"] == next(each["tool_calls"] for each in used if each["key"] == "terminal") > 0
    assert 15 < row["tokens"] < 60


def test_the_list_and_the_export_are_the_same_rows(home):
    rows = plugins(home, "list", "--json").json["rows"]
    assert rows == export(home, "plugins")["rows"]
    assert [(row["name"], row["verdict"]) for row in rows] == [
        ("deaf", "broken"),
        ("sound", "ok"),
        ("tidy", "ok"),
    ]


def test_a_line_of_the_config_is_shown_only_if_it_can_hold_no_key(home):
    write_files(home, {"config.yaml": "plugins:\n  enabled:\n  - ghost\n"})
    assert "3 │ - ghost" in plugins(home, "audit").out
    for text in ("{api_key: hunter, plugins: {enabled: [ghost]}}", "api_key: hunter: x"):
        write_files(home, {"config.yaml": text})
        outcome = plugins(home, "audit", "--only-enabled")
        assert (outcome.status, "hunter" in outcome.out) == (1, False)


def test_a_plugins_text_cannot_steer_the_terminal(home):
    write_plugin(
        home, "loud", f"{DEAF.replace('():', '():  # ' + chr(27) + '[2J')}", 'author: "\\e[2J\\n::error::x"'
    )
    for words in (["audit"], ["audit", "--format", "github"], ["list"]):
        out = plugins(home, *words).out
        assert "\x1b" not in out and "\n::error::x" not in out


def test_the_library_is_not_imported_until_it_is_used():
    code = (
        "import sys, hermes_tui.cli; assert 'hermes_tui.engines.audit' not in sys.modules; from "
        "hermes_tui import PluginAuditor"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
