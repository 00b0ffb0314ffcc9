"""What the recorder adds to a tool call, a model call and the start of real Hermes."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import print_table
from hermes_tui.engines.hermes.home import Home
from hermes_tui.engines.recorder.folder import PluginFolder
from tests.support.hermes import NEWEST, RealHermes
from tests.support.model_server import ModelServer

PROBE = Path(__file__).with_name("recorder_probe.py")
STARTS = 9


def probe(hermes: RealHermes, what: str) -> dict[str, float]:
    words = [hermes.python, "-P", PROBE, what]
    done = subprocess.run(words, env=hermes.env, cwd=hermes.workspace, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        hermes = RealHermes(NEWEST, folder, server)
        PluginFolder(Home(hermes.home).profile()).write(added_list=False)  # not enabled: the probe loads it
        seconds = probe(hermes, "calls")
        start = statistics.median(probe(hermes, "start")["start"] for _ in range(STARTS))
    print_table(
        (f"Added in Hermes {NEWEST}", "Median", "Limit"),
        [
            ("A tool call that succeeds, with a 2 kB result", f"{seconds['succeeds'] * 1e6:.0f} µs", "50 µs"),
            ("A tool call that fails", f"{seconds['fails'] * 1e6:.0f} µs", "50 µs"),
            ("A model call with a 100,000-token request", f"{seconds['model'] * 1e3:.2f} ms", "1 ms"),
            ("Hermes's start (CPU time)", f"{start * 1e3:.1f} ms", "5 ms"),
            (
                "Hermes's own copy of that request for any `pre_api_request` hook",
                f"{seconds['copy'] * 1e3:.2f} ms",
                "",
            ),
            ("For scale: encoding that request as JSON once", f"{seconds['encode'] * 1e3:.2f} ms", ""),
        ],
    )


if __name__ == "__main__":
    main()
