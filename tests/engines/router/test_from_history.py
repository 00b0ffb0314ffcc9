import zipfile

import pytest

from tests.support.chats import FILE_MESSAGE, ChatHome
from tests.support.command import run

JARGON = "wibble the frobnitz"


@pytest.fixture
def home(tmp_path):
    return ChatHome(tmp_path / "home")


def router(home, *words):
    return run("router", *words, "--hermes-home", home.path, "--json")


def teach(home, later_tool):
    for number in range(24):
        tool = "kanban_list" if number < 18 else later_tool
        home.chat((f"{JARGON} {'x' * number}", tool), (FILE_MESSAGE, "read_file"))
    return router(home, "train", "--from-history").json


def test_a_better_model_is_kept_used_and_forgotten(home):
    result = teach(home, "kanban_list")
    assert result["kept"] and result["adapted"]["top1"] > result["shipped"]["top1"]
    assert router(home, "predict", JARGON).json["category"] == "kanban"
    assert router(home, "predict", "remind me at six to call mum").json["category"] == "cron"
    with zipfile.ZipFile(result["path"]) as stored:
        content = b"".join(map(stored.read, stored.namelist()))
    assert not any("frobnitz".encode(encoding) in content for encoding in ("utf-8", "utf-32-le"))
    assert router(home, "train", "--forget").json == {"deleted": True}
    assert router(home, "predict", JARGON).json["category"] != "kanban"


def test_a_model_that_fails_on_later_sessions_is_not_kept(home):
    assert not teach(home, "image_generate")["kept"]
    assert not list(home.path.glob("profiler/*.npz"))


def test_too_little_history_is_refused(home):
    home.chat((FILE_MESSAGE, "read_file"))
    outcome = router(home, "train", "--from-history")
    assert outcome.status == 2 and "needs 20 sessions, and there are 1" in outcome.err


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"\x93NUMPY"])
def test_a_damaged_adaptation_leaves_the_shipped_model(home, content):
    (home.path / "profiler").mkdir()
    (home.path / "profiler" / "router-adapted.npz").write_bytes(content)
    outcome = router(home, "predict", FILE_MESSAGE)
    assert outcome.json["category"] == "file" and "router-adapted.npz: damaged" in outcome.err
