import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_tui.plugin.failures import failure_kind, preview_failure_kind


def command(output, code, **fields):
    return json.dumps({"output": output, "exit_code": code, "error": None, **fields})


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Command timed out after 30 seconds", "ToolTimeout"),
        ("httpx.ReadTimeout: no answer", "ToolTimeout"),
        ("[Errno 13] Permission denied: '/root/a'", "ToolPermissionDenied"),
        ("BLOCKED: the user refused this command", "ToolPermissionDenied"),
        ("Client error '401 Unauthorized' for url 'https://a.example/timeout'", "ToolPermissionDenied"),
        ("File not found: notes/rate-limit.md", "ToolResourceMissing"),
        ("File not found: timeout.txt", "ToolResourceMissing"),
        ("FileNotFoundError", "ToolResourceMissing"),
        ("HTTP 429: slow down", "ToolRateLimited"),
        ("requests.exceptions.ConnectionError: no route", "ToolConnectionError"),
        ("Couldn't connect to the server", "ToolConnectionError"),
        ("getaddrinfo ENOTFOUND a.example", "ToolConnectionError"),
        ("path required", "ToolInputError"),
        ("Foreground timeout 900s exceeds the maximum of 600s.", "ToolInputError"),
        ("Order 14290 is in a bad state", "ToolError"),
    ],
)
def test_an_error_is_known_by_its_words(message, kind):
    assert failure_kind(json.dumps({"error": message})) == kind
    assert failure_kind({"success": False, "message": message}) == kind
    assert failure_kind(f"Error executing tool 'a': {message}") == kind


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (command("", 124), "ToolTimeout"),
        (command("bash: nope: command not found", 127), "ToolResourceMissing"),
        (command("FAILED test_timeout", 1), "ToolError"),
        (command("", 7, exit_code_meaning="Failed to connect to host"), "ToolConnectionError"),
        (command("x" * 50_000 + "\nPermission denied", 1), "ToolPermissionDenied"),
        (command("", 124) + "\n\n[Tool loop warning: the same call failed twice]", "ToolTimeout"),
        (
            '<untrusted_tool_result source="web">\nData.\n\n{"error": "HTTP 404"}\n</untr',
            "ToolResourceMissing",
        ),
        (command('error: not found {"error": "timed out"}', 0), None),
        (command("", 1, exit_code_meaning="No matches found (not an error)"), None),
        ('{"content": "raise TimeoutError", "error": ""}', None),
        ('{"results": [{"url": "a", "error": "timed out"}, {"url": "b", "error": null}]}', None),
        ("An error is a mistake.", None),
        (None, None),
    ],
)
def test_the_result_decides(result, kind):
    assert failure_kind(result) == kind


def test_a_logged_preview_is_read_though_it_is_cut():
    assert preview_failure_kind('{"output": "[Command timed out after 2s]\\nand so on') == "ToolTimeout"
    assert preview_failure_kind('{"content": "a", "error": null, "more": "and so') is None


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(
        st.sampled_from(["error", "exit_code", "status", "success", "output", "message"]),
        st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=3),
    )
)
def test_any_result_gets_an_answer(fields):
    for result in (fields, json.dumps(fields), json.dumps(fields)[:-3]):
        assert (failure_kind(result) or "Tool").startswith("Tool")
