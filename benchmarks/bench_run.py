"""What `benchmark run` adds to 1,000 requests to an instant server, against a bare asyncio and httpx loop.

Both are whole processes. Ours also starts up, prices and stores each trial, and writes its statistics.
"""

from __future__ import annotations

import json
import os
import socketserver
import sys
import tempfile
import threading
from pathlib import Path

from benchmarks.timing import command, medians, print_table

REQUESTS = 1000
MODELS = ("openai/gpt-4o-mini", "anthropic/claude-haiku-4.5")
ROUNDS = 3

BARE = """
import asyncio, json, sys, httpx

async def main(url, requests, parallel):
    numbers = iter(range(requests))
    async def work(client):
        for number in numbers:
            messages = [{"role": "user", "content": f"Prompt {number}"}]
            body = {"model": "m", "stream": True, "messages": messages}
            async with client.stream("POST", url + "/chat/completions", json=body) as reply:
                lines = reply.aiter_lines()
                events = [json.loads(line[6:]) async for line in lines if line.startswith("data: {")]
                assert events[-1]["usage"]
    async with httpx.AsyncClient(trust_env=False) as client:
        await asyncio.gather(*(work(client) for _ in range(parallel)))

asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
"""


def _response() -> bytes:
    events: list[object] = [{"choices": [{"delta": {"content": "word "}}]}] * 10
    events += [{"choices": [{"delta": {}, "finish_reason": "stop"}]}]
    events += [{"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 10}}]
    body = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, events), "[DONE]"])
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


class Instant(socketserver.StreamRequestHandler):
    response = _response()

    def handle(self) -> None:
        length = 0
        for line in self.rfile:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif line == b"\r\n":
                self.rfile.read(length)
                self.wfile.write(self.response)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name, Server(("127.0.0.1", 0), Instant) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, folder = f"http://127.0.0.1:{server.server_address[1]}/v1", Path(name)
        prompts, output = folder / "prompts.txt", folder / "results.json"
        prompts.write_text("".join(f"Prompt {number}\n" for number in range(REQUESTS // len(MODELS))))
        env = {**os.environ, "HERMES_TUI_DATA_DIR": name}
        run = (
            sys.executable,
            "-m",
            "hermes_tui",
            "--hermes-home",
            folder,
            "benchmark",
            "run",
            "--budget",
            100,
        )
        run += ("--prompts", prompts, "--models", ",".join(MODELS), "--base-url", url, "--output", output)
        for parallel in (1, 8):
            contestants = {
                "ours": command(*run, "--parallel", parallel, env=env),
                "bare": command(sys.executable, "-c", BARE, url, REQUESTS, parallel),
            }
            ours, bare = medians(contestants, ROUNDS).values()
            totals = json.loads(output.read_text())["totals"]
            assert (totals["requests"], totals["errors"]) == (REQUESTS, 0)
            rows.append((parallel, f"{ours:.2f} s", f"{bare:.2f} s", f"{ours / bare:.2f}×"))
        server.shutdown()
    print_table(("Requests at once", "`benchmark run`", "Bare loop", "Ratio"), rows)


if __name__ == "__main__":
    main()
