"""Carrying a plan out: each trial asks one model one prompt, and checks the answer."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from hermes_tui.engines.bench.client import Client
from hermes_tui.engines.bench.plan import Plan
from hermes_tui.engines.bench.prompts import Prompt
from hermes_tui.engines.bench.replies import Reply
from hermes_tui.engines.bench.runner import Meter, Runner
from hermes_tui.engines.bench.store import Store
from hermes_tui.engines.bench.trials import Outcome, Slot, Trial


@asynccontextmanager
async def prompt_runner(
    plan: Plan, store: Store, on_trial: Callable[[Trial], None] | None = None
) -> AsyncIterator[Runner]:
    """A runner with its clients open. A new run is stored here."""
    async with AsyncExitStack() as stack:
        models, settings = plan.models, plan.settings
        if plan.run.simulated:
            from hermes_tui.engines.bench import simulated_server, simulation

            address = await stack.enter_async_context(simulated_server.serve(plan.costs.pricer))
            models = {name: simulation.model_at(name, address) for name in models}
        clients = {
            name: await stack.enter_async_context(
                Client(model, plan.costs, timeout=settings.timeout, retries=settings.retries)
            )
            for name, model in models.items()
        }

        async def work(slot: Slot, meter: Meter) -> Outcome:
            reply = await clients[slot.model].ask(plan.question(slot.item), meter)
            return reply.outcome(await _check(plan.prompts[slot.item], reply))

        yield Runner(store, plan.run if plan.run.id else store.create(plan.run), work, on_trial)


async def _check(prompt: Prompt, reply: Reply) -> bool | None:
    """A provider's fault leaves the prompt ungraded: it says nothing of what the model knows."""
    if reply.error:
        return None
    if not prompt.expect_regex:
        return prompt.passes(reply.text)
    checking = asyncio.get_running_loop().run_in_executor(None, prompt.passes, reply.text)
    try:
        return await asyncio.shield(checking)
    except asyncio.CancelledError:  # the answer is paid for, so its trial ends all the same
        return await checking
