"""Keep this version's flags, JSON fields and stored files, so that tests hold later versions to them.

python -m scripts.record_release
"""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from hermes_tui import __version__
from hermes_tui.plugin.spool import Spool
from tests.support.command import run
from tests.support.model_server import SONNET, ModelServer, on_message
from tests.test_promises import ROOT, field_names, flags, restored

SAMPLE = ROOT / "tests" / "data" / "homes" / "hermes-0.19"
DUMP = f"HOME/sessions/{min(path.name for path in (SAMPLE / 'sessions').iterdir())}"
VIEWS = (
    *(f"--export {view}" for view in ("summary", "sessions", "calls", "top", "benchmarks", "router")),
    *(f"--export summary --group-by {group}" for group in ("job", "tool")),
    *("profiler session 20261225_053906", "profiler compare 20261225_053906 last", "profiler budget"),
    *("profiler what-if --model openai/gpt-4o", 'profiler price --model gpt-4o --usage {"input_tokens":1}'),
    *(f"overhead {DUMP}", "overhead", "advise", "benchmark show", "router hint hello", "doctor"),
)
ANSWERS = {
    "--export summary": ("sessions", "llm_calls", "tool_calls", "input_tokens", "output_tokens", "cost_usd"),
    "profiler budget": ("limits", "hard"),
    "benchmark show": ("requests", "output_tokens", "cost_usd"),
    "router mode": ("mode",),
}


def fill(home: Path) -> None:
    """Uses each thing that stores a file."""
    shutil.copytree(SAMPLE, home)
    (home / "prompts.txt").write_text("Say hello.\n")
    with ModelServer(on_message()) as server:
        benchmark = (
            f"benchmark run --prompts {home}/prompts.txt --models {SONNET} --base-url {server.base_url}"
        )
        for words in ("ingest", "profiler budget --month 50 --hard", "router mode observe", benchmark):
            assert run("--hermes-home", home, *words.split()).status == 0, words
    spool, now = Spool(home / "profiler" / "spool"), time.time()
    call = {"kind": "llm", "origin": "recorder", "session_id": "spooled", "name": SONNET, "billed_usd": 0.25}
    spool.write(
        call | {"started_at": now - 1, "ended_at": now, "usage": {"input_tokens": 9, "output_tokens": 2}}
    )
    spool.close()


def keep(home: Path, kept: Path) -> None:
    for path in (home / "profiler.db", *(home / "profiler").rglob("*.*")):
        target = kept / path.relative_to(home)
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                marks = [
                    f"PRAGMA {n} = {db.execute(f'PRAGMA {n}').fetchone()[0]};"
                    for n in ("application_id", "user_version")
                ]
                dump = "\n".join([*db.iterdump(), *marks, ""]).replace(str(home), "/home/user/.hermes")
            target.with_suffix(".db.sql").write_text(dump, "utf-8")
        elif path.suffix in (".json", ".jsonl"):
            shutil.copy(path, target)


def main() -> None:
    release = ROOT / "tests" / "data" / "released" / __version__
    shutil.rmtree(release, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"HERMES_TUI_DATA_DIR": f"{name}/data", "HERMES_TUI_OFFLINE": "1"}
        fill(Path(name, "made"))
        keep(Path(name, "made"), release / "home")
        home = restored(release, Path(name, "restored"))

        def ask(words: str) -> dict:
            return run("--hermes-home", home, *words.replace("HOME", str(home)).split(), "--json").json

        answers = {}
        for words, names in ANSWERS.items():
            answer = ask(words)
            answers[words] = {name: (answer | answer.get("totals", {}))[name] for name in names}
        shutil.copytree(SAMPLE, home, dirs_exist_ok=True)
        files = {
            "flags": {command: " ".join(sorted(names)) for command, names in flags().items()},
            "fields": {words: " ".join(sorted(field_names(ask(words)))) for words in VIEWS},
            "answers": answers,
            "settings": {"theme": "hermes-light", "range": "30d"},
        }
    for stem, content in files.items():
        (release / f"{stem}.json").write_text(json.dumps(content, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
