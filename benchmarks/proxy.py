"""What `hermes-tui proxy` adds to the first token, and how it holds 200 streams at once."""

from __future__ import annotations

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

from benchmarks.timing import percentile, print_table
from tests.support.bill import ledger_calls, proxy_process

ROUNDS = 200
STREAMS = 200
TOKENS = 100
TOKEN_SECONDS = 0.02
_TOKEN = b'data: {"choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}\n\n'
_END = b'data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":1}}\n\ndata: [DONE]\n\n'


async def answer(request: web.BaseRequest) -> web.StreamResponse:
    await request.content.read()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for _ in range(int(request.query["tokens"])):
        await response.write(_TOKEN)
        await asyncio.sleep(TOKEN_SECONDS)
    await response.write(_END)
    return response


def request_of(tokens: int) -> bytes:
    messages = [{"role": "user", "content": "word" * 500}] * (tokens // 500)
    return json.dumps({"model": "m", "stream": True, "messages": messages}).encode()


async def stream(client: aiohttp.ClientSession, url: str, body: bytes, tokens: int) -> tuple[float, float]:
    """Seconds to the first token, and to the end."""
    started = time.perf_counter()
    async with client.post(f"{url}/chat/completions?tokens={tokens}", data=body) as response:
        received = await response.content.readany()
        first = time.perf_counter() - started
        received += await response.content.read()
    assert received == _TOKEN * tokens + _END
    return first, time.perf_counter() - started


def compared(label: str, direct: float, proxied: float, limit: str = "") -> tuple[str, ...]:
    return (label, *(f"{seconds * 1e3:,.2f} ms" for seconds in (direct, proxied, proxied - direct)), limit)


async def measure(urls: tuple[str, str]) -> list[tuple[str, ...]]:
    rows = []
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client:
        for size in (15_000, 100_000):
            body = request_of(size)
            turns = [[(await stream(client, url, body, 1))[0] for url in urls] for _ in range(ROUNDS)]
            direct, proxied = (statistics.median(times) for times in zip(*turns, strict=True))
            rows.append(compared(f"First token, {size:,}-token request (median)", direct, proxied, "3 ms"))
        body, slowest = request_of(15_000), []
        for url in urls:
            done = await asyncio.gather(*(stream(client, url, body, TOKENS) for _ in range(STREAMS)))
            slowest.append(percentile([whole for _, whole in done], 0.99))
        rows.append(compared(f"{STREAMS} streams at once, {TOKENS} tokens each, to the end (p99)", *slowest))
    return rows


async def main() -> None:
    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    upstream = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    with tempfile.TemporaryDirectory() as home:
        with proxy_process(upstream, home) as proxy:
            rows = await measure((upstream, proxy["base_url"]))
        metered = sum(call.usage is not None for call in ledger_calls(Path(home)))
    await runner.cleanup()
    print_table(("", "Direct", "Through the proxy", "Added", "Limit"), rows)
    print(f"\nEvery reply arrived byte for byte. The ledger has {metered} of {2 * ROUNDS + STREAMS} calls.")


if __name__ == "__main__":
    asyncio.run(main())
