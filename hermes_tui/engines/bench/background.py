"""A run on a thread and an event loop of its own, so that drawing a screen does not count as latency."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from hermes_tui.engines.bench.runner import Runner

Opener = Callable[[], AbstractAsyncContextManager[Runner]]
"""Sets up what a run of either kind needs, gives its runner, and clears up afterwards."""


class BackgroundRun:
    """It starts at once. `runner` is there when the setting up is over, and `error` if anything failed."""

    def __init__(self, opener: Opener) -> None:
        self.runner: Runner | None = None
        self.error: Exception | None = None
        self._is_cancelled = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run(opener)), name="benchmark")
        self._thread.start()

    @property
    def is_going(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._is_cancelled = True
        if self.runner:
            self.runner.cancel()

    def wait(self) -> None:
        self._thread.join()

    async def _run(self, opener: Opener) -> None:
        try:
            async with opener() as self.runner:
                if self._is_cancelled:
                    self.runner.cancel()
                await self.runner.run()
        except Exception as error:
            self.error = error
