"""Whether a tool's result is a failure, and of which kind.

Hermes's own status calls a timeout "ok" and its log calls any result with the word "error" a failure,
so the result itself is read. The recorder and the ledger share this, and so agree.
"""

from __future__ import annotations

import json
import re
from typing import Any

GENERIC = "ToolError"
NO_REPLY = "NoReply"
"""A model call that Hermes began, and of which the recorder heard no more."""

_KINDS = (
    ("ToolTimeout", r"timed?[ -]?out|deadline exceeded|etimedout|\b(?:http|status|code)\D{0,3}(?:408|504)\b"),
    ("ToolRateLimited", r"rate[ _-]?limit|too many requests|quota|\b429\b"),
    (
        "ToolPermissionDenied",
        r"permission ?(?:denied|error)|(?:access|write|read) (?:is )?denied|not permitted|forbidden"
        r"|unauthori[sz]ed|^blocked|not allowed|eacces|read-only file system|\b40[13]\b",
    ),
    (
        "ToolConnectionError",
        r"connect(?:ion)? ?(?:error|refused|reset|aborted|closed|failed)|unreachable|econn"
        r"|(?:failed|unable|not) (?:to )?connect|not resolve|name resolution|name or service not known"
        r"|network error|\b50[23]\b",
    ),
    ("ToolResourceMissing", r"not ?found|no such|does(?: not|n't) exist|enoent|unknown tool|\b404\b"),
    (
        "ToolInputError",
        r"invalid|\brequired\b|missing (?:\w+ )?(?:argument|parameter|field)|must be|malformed|validation"
        r"|unknown (?:action|option|argument)|unrecogni[sz]ed|unexpected keyword|(?:type|value) ?error",
    ),
)
_EXIT_KINDS = {124: "ToolTimeout", 126: "ToolPermissionDenied", 127: "ToolResourceMissing"}
_HTTP_KINDS = {
    400: "BadRequestError",
    401: "AuthenticationError",
    403: "PermissionDeniedError",
    404: "NotFoundError",
    409: "ConflictError",
    422: "UnprocessableEntityError",
    429: "RateLimitError",
}
_FAILED_STATUSES = ("error", "failed", "timeout", "blocked", "denied")
_UNTRUSTED_WRAPPER = "<untrusted_tool_result"
_CLEAN_EXIT = '"exit_code": 0, "error": null}'
_PLAIN_FAILURE = re.compile(
    r"Error(?: executing|:)|\[Tool execution (?:cancelled|failed)|Tool '[^']*' does not exist"
)
_PREVIEW_FAILURE = r'"(?:error": *"[^"]|exit_code": *-?[1-9]|success": *false)'
# A result that is this long is content. Reading its ends finds the keys without parsing the rest.
_LONG_RESULT = 4000
_END = 600
_decode = json.JSONDecoder(strict=False).raw_decode


def failure_kind(result: Any) -> str | None:
    """The kind of failure that a tool's result reports, or None for a success."""
    if isinstance(result, dict):
        return _from_fields(result)
    if not isinstance(result, str) or result.endswith(_CLEAN_EXIT):
        return None
    text = result.partition("\n\n")[2] if result.startswith(_UNTRUSTED_WRAPPER) else result
    if not text.startswith("{"):
        return _from_message(text) if _PLAIN_FAILURE.match(text) else None
    ends = text if len(text) < _LONG_RESULT else text[:_END] + text[-2 * _END :]
    if not ('"error"' in ends or '"exit_code"' in ends or '"success": f' in ends or '"status"' in ends):
        return None
    try:
        fields, _ = _decode(text)  # a loop warning may follow the JSON
    except (ValueError, RecursionError):
        return None
    return _from_fields(fields)


def preview_failure_kind(preview: str) -> str | None:
    """The same for the first characters of a result that Hermes logged as an error."""
    try:
        _decode(preview)
    except (ValueError, RecursionError):
        if preview.startswith("{"):
            if re.search(_PREVIEW_FAILURE, preview) or '"error"' not in preview:
                return _from_message(preview)
            return None
    return failure_kind(preview)


def http_failure_kind(status: int) -> str:
    """A failed model call's kind, named as the providers' libraries and so Hermes's log name it."""
    return _HTTP_KINDS.get(status, "InternalServerError" if status >= 500 else "APIStatusError")


def _from_fields(fields: dict[str, Any]) -> str | None:
    error, code, status = fields.get("error"), fields.get("exit_code"), fields.get("status")
    exited_badly = isinstance(code, int) and code != 0
    if not (error or exited_badly or fields.get("success") is False or status in _FAILED_STATUSES):
        return None
    if status == "timeout":
        return "ToolTimeout"
    if isinstance(code, int) and code in _EXIT_KINDS:
        return _EXIT_KINDS[code]
    if error:
        return _from_message(str(error))
    return _from_message(str(fields.get("message") or fields.get("output") or "")[-_END:])


def _from_message(message: str) -> str:
    # Paths and URLs are dropped: a missing timeout.txt is not a timeout.
    lowered = re.sub(r"\S*(?:[/\\]|\w\.[a-z])\S*", " ", message[:_END].lower())
    for kind, pattern in _KINDS:
        if re.search(pattern, lowered):
            return kind
    return GENERIC
