"""The full audit of Hermes's bundled plugins, beside `hermes plugins list`."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile

from benchmarks.timing import command, medians, print_table
from tests.support.hermes import GUARD, NEWEST, hermes_install

ROUNDS = 11


def main() -> None:
    venv = hermes_install(NEWEST)
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "HERMES_HOME": folder, "PATH": f"{venv / 'bin'}{os.pathsep}{os.defpath}"}
        # Both run from bytecode, as installed programs do. Ours is kept out of the checkout.
        ours = env | {"PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        audit = (sys.executable, "-m", "hermes_tui", "plugins", "audit")
        plugins = json.loads(
            subprocess.run([*audit, "--json"], env=ours, capture_output=True, check=True).stdout
        )
        seconds = medians(
            {
                "hermes plugins list": command(
                    venv / "bin" / "hermes", "plugins", "list", env=env | {"PYTHONPATH": str(GUARD)}
                ),
                "hermes-tui plugins audit": command(*audit, env=ours),
                "hermes-tui plugins audit --json": command(*audit, "--json", env=ours),
            },
            ROUNDS,
        )
    peer = seconds["hermes plugins list"]
    print_table(
        (f"{len(plugins)} plugins of Hermes {NEWEST}", "seconds", "ratio"),
        [(f"`{name}`", f"{taken:.2f}", f"{taken / peer:.2f}") for name, taken in seconds.items()],
    )


if __name__ == "__main__":
    main()
