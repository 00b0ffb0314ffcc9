"""Putting the recorder into a Hermes profile, taking it out, and telling whether it works."""

from hermes_tui.engines.recorder.health import RecorderStatus, status
from hermes_tui.engines.recorder.installation import Change, install, uninstall

__all__ = ["Change", "RecorderStatus", "install", "status", "uninstall"]
