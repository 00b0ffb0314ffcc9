"""The programs that hermes-tui is measured against, each in its own environment and with no network."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import command
from tests.support.hermes import CACHE, hermes_install

PACKAGES = ("agentburn==0.14.0", "hermesd==2026.9.26")
PATIENCE = 60
NO_NETWORK = ("unshare", "--net", "--map-root-user")


def _environment() -> Path:
    venv = CACHE / "peers"
    uv = (sys.executable, "-m", "uv", "--quiet")
    subprocess.run(
        [*uv, "venv", "--allow-existing", "--no-project", "--python", sys.executable, venv], check=True
    )
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", venv, *PACKAGES], check=True)
    return venv


def summaries(home: Path, scratch: Path) -> dict[str, Callable[[], object]]:
    """For each program, its way to print all-time totals. hermes-tui runs under the same isolation."""
    peers, hermes = _environment() / "bin", hermes_install() / "bin" / "hermes"
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch), "HERMES_HOME": str(home), "LANG": "C.UTF-8"}
    commands = {
        "hermes-tui": (Path(sys.executable).with_name("hermes-tui"), "--export", "summary"),
        "agentburn": (
            peers / "agentburn",
            "--agent",
            "hermes",
            "--db",
            home / "state.db",
            "--days",
            0,
            "--json",
        ),
        "hermesd": (peers / "hermesd", "--snapshot", "--snapshot-format", "json"),
        "hermes insights": (hermes, "insights", "--days", 400),
    }
    return {name: command(*NO_NETWORK, *words, env=env, timeout=PATIENCE) for name, words in commands.items()}
