import pytest

from tests.support.prompts import RequestHome


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # a Hermes of the developer's would be asked for its tools
    return RequestHome(tmp_path / "home")
