"""What a change has been seen to save since it was made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from hermes_tui.engines.advice.journal import Change, Reading
from hermes_tui.engines.advice.study import Meter, Study
from hermes_tui.engines.overhead.replay import Played

_SESSIONS_READ = 5
_LONG_CHAT_CALLS = 20
# Fewer units than this are too few to tell a saving from chance.
_LEAST_UNITS = {"reviews": 50, "long_chats": 50, "tasks": 1, "job": 1}


@dataclass(frozen=True)
class Outcome:
    change: Change
    seen_usd_per_month: float | None
    """At the volume of work that the prediction assumed. None until Hermes has worked enough since."""
    seen_tokens_per_request: int | None


class _Spend(NamedTuple):
    usd: float
    units: float


def reading_before(study: Study, meter: Meter) -> Reading:
    if meter.kind == "fixed":
        sessions = study.latest(_measured(study, meter.target))
        model = sessions[0].steps[0].call.name if sessions else ""
        return Reading(_fixed_tokens(sessions, model), 0, model)
    usd, units = _spend(study.played, meter, 0)
    return Reading(usd / units if units else None, study.monthly(units))


def outcome(study: Study, change: Change, changes: Sequence[Change]) -> Outcome:
    """`changes` are all that stand in the profile, oldest first."""
    if change.meter.kind == "fixed":
        tokens, predicted = _tokens_saved(study, change, changes), change.tokens_per_request
        if tokens is None or not predicted or change.usd_per_month is None:
            return Outcome(change, None, tokens)
        return Outcome(change, change.usd_per_month * tokens / predicted, tokens)
    usd, units = _spend(study.played, change.meter, change.applied_at)
    if change.before.value is None or units < _LEAST_UNITS.get(change.meter.kind, 1):
        return Outcome(change, None, None)
    return Outcome(change, (change.before.value - usd / units) * change.before.units_per_month, None)


def _tokens_saved(study: Study, change: Change, changes: Sequence[Change]) -> int | None:
    """Changes with no session between them share the drop in proportion to their predictions."""
    platform, model = change.meter.target, change.before.model
    sessions = _measured(study, platform)[::-1]
    starts = [each.session.started_at for each in sessions]
    following = next((at for at in starts if at > change.applied_at), None)
    if following is None:
        return None
    preceding = max((at for at in starts if at <= change.applied_at), default=0)
    alike = [each for each in changes if each.meter.kind == "fixed" and each.platform in (None, platform)]
    together = [each for each in alike if preceding <= each.applied_at < following]
    end = min((each.applied_at for each in alike if each.applied_at >= following), default=float("inf"))
    before = next((each.before.value for each in together if each.meter == change.meter), None)
    after = _fixed_tokens([each for each in sessions if following <= each.session.started_at < end], model)
    if before is None or after is None:
        return None
    predicted = sum(each.tokens_per_request or 0 for each in together)
    share = change.tokens_per_request / predicted if change.tokens_per_request else 1 / len(together)
    return round((before - after) * share)


def _measured(study: Study, platform: str) -> list[Played]:
    return [
        each
        for each in study.by_platform.get(platform, ())
        if each.session.relation is None and each.steps[0].shape.is_measured
    ]


def _fixed_tokens(sessions: Sequence[Played], model: str) -> float | None:
    """Of one model, since another counts the same text differently."""
    sizes = [each.steps[0].fixed for each in sessions if each.steps[0].call.name == model]
    return median(sizes[:_SESSIONS_READ]) if sizes else None


def _spend(played: Sequence[Played], meter: Meter, since: float) -> _Spend:
    """What the meter watches, and the units of work that it went on: runs, or calls."""
    usd = units = 0.0
    for each in played:
        calls = [call for call in each.calls if call.kind == "llm" and call.started_at > since]
        main = [call for call in calls if call.purpose == "main"]
        is_new = each.session.started_at > since
        if (
            meter.kind == "job"
            and is_new
            and each.session.job_id == meter.target
            and not each.session.relation
        ):
            watched, work = main, 1
        elif meter.kind == "tasks":
            watched = [call for call in calls if call.purpose in meter.target.split()]
            work = sum(call.calls for call in watched)
        elif meter.kind == "reviews" and is_new:
            watched = [call for call in calls if call.purpose == "review"]
            work = sum(call.origin != "remainder" for call in main)
        elif meter.kind == "long_chats" and is_new and len(each.steps) >= _LONG_CHAT_CALLS:
            watched, work = (
                [call for call in calls if call.purpose in ("main", "compression")],
                len(each.steps),
            )
        else:
            continue
        if all(call.cost_usd is not None for call in watched):
            usd += each.weight * sum(call.cost_usd or 0 for call in watched)
            units += each.weight * work
    return _Spend(usd, units)
