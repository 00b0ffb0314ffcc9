"""Running `benchmark run` against a scripted server."""

import json

from tests.support.command import run
from tests.support.model_server import MINI, SONNET


def words_for(folder, server, *words, prompts=("one", "two", "three"), models=(SONNET, MINI)):
    """The command's words. The Hermes home is `folder`, and a prompt is a text or a JSON object."""
    path = folder / "prompts.jsonl"
    path.write_text("".join(json.dumps(p if isinstance(p, dict) else {"prompt": p}) + "\n" for p in prompts))
    given = ("--prompts", path, "--models", ",".join(models), "--base-url", server.base_url)
    return ("--hermes-home", folder, "benchmark", "run", *given, *words)


def bench(folder, server, *words, **options):
    return run(*words_for(folder, server, "--json", *words, **options))


def rows_of(report):
    return {row["model"]: row for row in report["rows"]}
