"""What a plugin's code adds to Hermes."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hermes_tui.engines.audit.findings import Finding, Site


@dataclass(frozen=True)
class Handler:
    """A callback on a hook, a middleware or a slash command."""

    event: str
    name: str
    """As `module:function`."""
    site: Site
    """Where it is registered."""
    is_sure: bool = True
    """False if it is registered only under some conditions."""
    is_sound: bool = True
    """False if it can't work."""


@dataclass(frozen=True)
class Tool:
    name: str
    toolset: str
    handler: Handler
    schema: Mapping[str, Any] | None = None
    """With empty text in place of what is computed; `None` if all of it is."""
    overrides: bool = False
    is_gated: bool = False
    """It is offered only while its `check_fn` is true."""


@dataclass
class Features:
    hooks: list[Handler] = field(default_factory=list)
    middleware: list[Handler] = field(default_factory=list)
    commands: list[Handler] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The kinds of other things that it registers, such as `platform` and `skill`."""
    findings: list[Finding] = field(default_factory=list)
    skipped: set[ast.stmt] = field(default_factory=set)
    """The code that loading passes over, because of a test or an early return."""
    is_complete: bool = True
    """False if it may register more than this."""
    has_loaded: bool = True
    """False if loading stops at a fault."""

    @property
    def is_empty(self) -> bool:
        return not (self.hooks or self.middleware or self.commands or self.tools or self.others)
