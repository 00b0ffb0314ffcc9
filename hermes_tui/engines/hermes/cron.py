"""Hermes's scheduled jobs, in `cron/jobs.json`."""

from __future__ import annotations

import json
from typing import Any

from hermes_tui.engines.errors import UserError
from hermes_tui.engines.files import read_text
from hermes_tui.engines.hermes.home import Profile


def read_jobs(profile: Profile) -> dict[str, dict[str, Any]]:
    """Jobs by id; none if the file is missing or broken."""
    try:
        stored = json.loads(read_text(profile.path / "cron" / "jobs.json"))
    except (UserError, ValueError, RecursionError):
        return {}
    jobs = stored.get("jobs") if isinstance(stored, dict) else stored
    if not isinstance(jobs, list):
        return {}
    return {str(job["id"]): job for job in jobs if isinstance(job, dict) and "id" in job}
