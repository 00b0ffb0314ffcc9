"""Timing things in turns, and printing what came of it."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence


def medians(contestants: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Seconds for each.

    They take turns, so that a busy moment hits all alike; the first round is a warm-up.
    """
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, run in contestants.items():
            started = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[1:]) for name, taken in seconds.items()}


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def command(
    *words: object, env: Mapping[str, str] | None = None, check: bool = True, timeout: float | None = None
) -> Callable[[], object]:
    arguments = [str(word) for word in words]
    return lambda: subprocess.run(
        arguments, env=env, check=check, timeout=timeout, capture_output=True, stdin=subprocess.DEVNULL
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, as the page of measurements has it."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
