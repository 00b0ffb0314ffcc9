"""Model calls that several sources saw, joined into one. Each field comes from the most exact source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from hermes_tui.engines.ledger.reconcile.model import Call, Evidence, Surroundings
from hermes_tui.engines.ledger.reconcile.timeline import QUARTER_HOUR
from hermes_tui.engines.usage import Route

SAME_ANSWER_SECONDS = 30
# Failures have no tokens to tell them apart, so their times must agree more closely.
SAME_FAILURE_SECONDS = 5


def _signature(call: Call) -> tuple[str, int, int]:
    if call.error_type:
        return call.name, -1, -1
    if call.usage is None:
        return call.name, -2, -2
    return call.name, call.usage.prompt_tokens, call.usage.output_tokens


def _gap(known: Call, exact: Call) -> float:
    gap = abs(known.ended_at - exact.ended_at)
    if known.origin == "log" and not known.error_type:  # its zone may have been guessed wrong
        return abs(gap - round(gap / QUARTER_HOUR) * QUARTER_HOUR) + gap / 1e6
    return gap


def pair_up(known: Sequence[Call], exact: Sequence[Call]) -> list[tuple[Call, int]]:
    """Each known call with the place in `exact` of the same call: equal model and tokens, nearest in time."""
    if not known or not exact:
        return []
    alike: dict[tuple[str, int, int], list[int]] = defaultdict(list)
    for place, call in enumerate(exact):
        alike[_signature(call)].append(place)
    options = sorted(
        (gap, known_place, place)
        for known_place, call in enumerate(known)
        for place in alike.get(_signature(call), ())
        if (gap := _gap(call, exact[place]))
        <= (SAME_FAILURE_SECONDS if call.error_type else SAME_ANSWER_SECONDS)
    )
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, known_place, place in options:
        if known_place not in pairs and place not in taken:
            pairs[known_place] = place
            taken.add(place)
    return [(known[known_place], place) for known_place, place in pairs.items()]


def join_recorded(logged: list[Call], recorded: list[Call]) -> list[Call]:
    seen_twice = set()
    for line, place in pair_up(logged, recorded):
        seen_twice.add(id(line))
        call = recorded[place]
        call.error_type = call.error_type and line.error_type
        call.counted = call.purpose == "main" and not call.error_type  # Hermes counts what it logs
    return recorded + [line for line in logged if id(line) not in seen_twice]


def adopt_proxied(call: Call, proxied: Call) -> None:
    call.origin, call.route = proxied.origin, proxied.route
    call.ended_at, call.latency_ms, call.usage = proxied.ended_at, proxied.latency_ms, proxied.usage
    if proxied.billed_usd is not None:
        call.billed_usd = proxied.billed_usd
    call.extras = (call.extras or {}) | (proxied.extras or {}) or None


def complete_routes(calls: Sequence[Call], evidence: Evidence, surroundings: Surroundings) -> None:
    """The log names a model and provider; the endpoint and the billing mode are in the session's totals."""
    facts = evidence.facts
    known = [Route(*total[:4]) for total in (*facts.usage, facts.total) if total and not total.task]
    known += sorted({call.route for call in calls if call.route.base_url and call.origin != "proxy"})
    known.append(surroundings.configured_route)
    completed: dict[Route, Route] = {}
    for call in calls:
        if call.route not in completed:
            completed[call.route] = _complete(call.route, known)
        call.route = completed[call.route]


def _complete(route: Route, known: Sequence[Route]) -> Route:
    fitting = [
        other
        for other in known
        if (other.provider == route.provider or route.provider in ("", "unknown"))
        and (other.base_url or other.billing_mode)
        and route.base_url in ("", other.base_url)
    ]
    best = min(fitting, key=lambda other: other.model != route.model, default=None)
    return best._replace(model=route.model) if best else route
