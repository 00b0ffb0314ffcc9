"""Telling from a few `stat` calls whether any source may have changed."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

from hermes_tui.engines.files import file_stamp
from hermes_tui.engines.hermes.home import Profile
from hermes_tui.engines.ledger.store import Ledger
from hermes_tui.engines.price_files import price_stamp

# A commit shows only some time after it touched the file, and some file systems keep coarse times.
SETTLE_SECONDS = 2.0


def home_stamps(ledger: Ledger) -> dict[str, Any]:
    profiles = [profile for home in ledger.workspace.homes for profile in home.profiles()]
    files = [stamp for profile in profiles for stamp in _profile_stamps(profile)]
    prices = [price_stamp(home.path) for home in ledger.workspace.homes]
    days = [ledger.workspace.timezone, os.environ.get("HERMES_TIMEZONE"), *time.tzname]
    return {"prices": prices, "days": days, "files": files}


def are_settled(stamps: dict[str, Any]) -> bool:
    """Whether the same stamps later will prove that nothing has changed."""
    now = time.time()
    return all(abs(now - stamp[2] / 1e9) > SETTLE_SECONDS for stamp in stamps["files"])


def _profile_stamps(profile: Profile) -> list[list[int]]:
    paths = [profile.state_db, profile.config_path, profile.log, profile.log.parent]
    try:
        with os.scandir(profile.spool_dir) as entries:
            paths += sorted(Path(entry.path) for entry in entries)
    except OSError:
        pass
    stamps = [list(file_stamp(path)) for path in paths]
    # Opening the database to read it can leave an empty write-ahead log behind.
    if (wal := file_stamp(Path(f"{profile.state_db}-wal")))[1]:
        stamps.append(list(wal))
    return stamps
