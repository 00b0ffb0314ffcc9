import pytest

from hermes_tui import audit_plugins
from tests.support.plugins import fake_hermes


@pytest.fixture(autouse=True)
def no_hermes_on_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    for name in ("PYTHONPATH", "HERMES_TUI_HERMES_PYTHON", "HERMES_BUNDLED_PLUGINS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def audit(home, tmp_path):
    """Audits `home` against an imitation of Hermes's environment, made with the given options."""
    return lambda **options: audit_plugins(home, hermes_python=fake_hermes(tmp_path / "venv", **options))
