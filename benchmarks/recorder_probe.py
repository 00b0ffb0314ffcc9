"""Times the recorder inside Hermes's own interpreter, and prints JSON. `benchmarks.recorder` runs it."""

import importlib
import json
import os
import statistics
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from hermes_cli import plugins
from hermes_cli.middleware import run_llm_execution_middleware

ROUTE = {
    "session_id": "s",
    "task_id": "t",
    "model": "m",
    "provider": "p",
    "base_url": "https://example.com/v1",
}
OUTPUT = "drwxr-xr-x 2 user user 4096 Jan  1 00:00 a folder with some files in it — done\n"
RESULTS = {
    "succeeds": json.dumps({"output": OUTPUT * 25, "exit_code": 0, "error": None}),
    "fails": json.dumps({"error": "File not found: /home/user/shop/orders.py"}),
}


def load_recorder():
    """Returns the CPU seconds that Hermes took to read the manifest, import the plugin and register it."""
    manager, folder = plugins.get_plugin_manager(), Path(os.environ["HERMES_HOME"], "plugins")
    started = time.thread_time()
    manager._load_plugin(*manager._scan_directory(folder, source="user"))
    seconds = time.thread_time() - started
    assert manager.has_hook("post_tool_call")
    return seconds


def large_request():
    """About 100,000 tokens: Hermes's own tools, and 60 tool calls with their results."""
    from model_tools import get_tool_definitions

    messages = [
        {"role": "system", "content": "Be brief and kind. " * 700},
        {"role": "user", "content": "Go."},
    ]
    for number in range(60):
        function = {"name": "terminal", "arguments": json.dumps({"command": f"ls folder-{number}"})}
        messages += [
            {"role": "assistant", "content": "", "tool_calls": [{"id": str(number), "function": function}]},
            {"role": "tool", "tool_call_id": str(number), "content": f"{number}\n" + OUTPUT * 72},
        ]
    return {
        "model": "m",
        "messages": messages,
        "tools": get_tool_definitions(["hermes-cli"], quiet_mode=True),
    }


def median_seconds(run, rounds):
    taken = []
    for _ in range(rounds):
        started = time.perf_counter()
        run()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def time_calls(request):
    from openai.types import CompletionUsage

    usage = CompletionUsage(prompt_tokens=100_000, completion_tokens=50, total_tokens=100_050, cost=0.3)
    reply = SimpleNamespace(id="1", usage=usage, choices=[SimpleNamespace(finish_reason="stop")])

    def model_call():
        plugins.invoke_hook("pre_api_request", api_call_count=1, **ROUTE)
        run_llm_execution_middleware(request, lambda _: reply, api_call_count=1, **ROUTE)
        plugins.invoke_hook("post_api_request", api_call_count=1, usage={}, **ROUTE)

    def tool_call(result):
        plugins.invoke_hook("pre_tool_call", tool_name="terminal", tool_call_id="c", **ROUTE)
        plugins.invoke_hook(
            "post_tool_call", tool_name="terminal", tool_call_id="c", result=result, duration_ms=5, **ROUTE
        )

    tools = {name: median_seconds(lambda r=result: tool_call(r), 5000) for name, result in RESULTS.items()}
    return {**tools, "model": median_seconds(model_call, 300)}


def main():
    if sys.argv[1] == "start":
        # Hermes has done both by the time that it looks for plugins.
        importlib.import_module("hermes_cli.commands")
        importlib.import_module("hermes_cli.config").load_config()
        return {"start": load_recorder()}
    from run_agent import AIAgent

    request = large_request()
    without = time_calls(request)
    load_recorder()
    added = {name: seconds - without[name] for name, seconds in time_calls(request).items()}
    copy = median_seconds(lambda: AIAgent._sanitize_hook_payload({"body": request}), 30)
    return {**added, "copy": copy, "encode": median_seconds(lambda: json.dumps(request), 30)}


if __name__ == "__main__":
    print(json.dumps(main()))
