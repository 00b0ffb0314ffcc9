"""What the ledger's views return. Tabs, commands and exports all draw these same values.

Times are Unix seconds. A cost of `None` is unknown.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from hermes_tui.engines.usage import Route, Usage

RowT = TypeVar("RowT")

GROUPS = ("day", "model", "platform", "profile", "job", "chat", "tool", "home")
METRICS = ("cost", "latency", "tokens")
SESSION_SORTS = ("last", "started", "cost", "calls", "tools", "tokens", "title", "model", "platform")


@dataclass(frozen=True)
class Scope:
    """Which calls a view covers. `since` is included and `until` is not."""

    since: float | None = None
    until: float | None = None
    profile: str | None = None
    platform: str | None = None
    model: str | None = None
    job: str | None = None
    chat: str | None = None
    tool: str | None = None
    """Sessions that used this tool; in a list of calls, the calls to it."""
    home: str | None = None
    text: str = ""
    """Words that a session's title, id, platform, model, chat or profile must all hold; `!` first inverts."""
    unpriced: bool = False
    """Only what has calls of unknown cost."""


@dataclass(frozen=True)
class Totals:
    sessions: int = 0
    llm_calls: int = 0
    llm_errors: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    unpriced_calls: int = 0
    cost_usd: float | None = 0.0
    """Leaves out the unpriced calls; `None` when there are no others."""
    confirmed_usd: float = 0.0
    estimated_usd: float = 0.0
    list_price_usd: float = 0.0
    """What the calls that a subscription covered would have cost at list prices."""

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cache_read_tokens / self.prompt_tokens if self.prompt_tokens else None

    @property
    def estimated(self) -> bool:
        return self.estimated_usd > 0

    @property
    def unconfirmed_usd(self) -> float:
        return round((self.cost_usd or 0.0) - self.confirmed_usd, 9)


@dataclass(frozen=True)
class GroupRow:
    key: str
    label: str
    """What to call it: a cron job's name, else the key."""
    totals: Totals
    runs: int | None = None
    """This and the next two are for cron jobs. The monthly figure is a projection."""
    cost_per_run_usd: float | None = None
    cost_per_month_usd: float | None = None
    mean_latency_ms: float | None = None
    """This and the next are for tools."""
    result_chars: int | None = None


@dataclass(frozen=True)
class Summary:
    group_by: str
    totals: Totals
    rows: tuple[GroupRow, ...]


@dataclass(frozen=True)
class SessionRow:
    key: int
    """The ledger's own number for the session: ids can repeat between profiles."""
    id: str
    home: str
    profile: str
    parent_id: str | None
    relation: str | None
    """To its parent: `subagent`, `compression` or `branch`."""
    source: str
    title: str | None
    model: str
    chat: str | None
    job_id: str | None
    started_at: float
    last_at: float
    totals: Totals
    """The session's own calls within the scope."""
    tree_cost_usd: float | None
    """With its descendants."""
    depth: int = 0


@dataclass(frozen=True)
class Page(Generic[RowT]):
    rows: tuple[RowT, ...]
    total: int
    """How many rows there are on all pages."""


@dataclass(frozen=True)
class CallRow:
    session_key: int
    index: int
    """Its place among the session's calls."""
    session_id: str
    profile: str
    platform: str
    session_title: str | None
    kind: str
    """`llm` or `tool`."""
    name: str
    route: Route
    """For a tool, the route of the model that asked for it."""
    started_at: float
    latency_ms: int | None
    usage: Usage | None
    """`None` where the reply carried no usage."""
    cost_usd: float | None
    cost_source: str | None
    estimated: bool
    confirmed: bool
    purpose: str
    error_type: str | None
    origin: str
    calls: int
    result_chars: int | None
    tool_call_id: str | None
    reasoning_estimated: bool
    extras: dict[str, Any]
    """What only the recorder or the proxy knows: `ttft_ms`, `finish_reason`, `shape`, `parts`."""


@dataclass(frozen=True)
class Latency:
    """Over the calls whose latency is known."""

    timed_calls: int
    total_ms: int

    @property
    def mean_ms(self) -> float | None:
        return self.total_ms / self.timed_calls if self.timed_calls else None


@dataclass(frozen=True)
class SessionDetail:
    session: SessionRow
    calls: tuple[CallRow, ...]
    children: tuple[SessionRow, ...]
    llm_latency: Latency
    tool_latency: Latency
    wall_ms: int
    context_growth: tuple[int, ...]
    """The prompt size of each measured main call."""


@dataclass(frozen=True)
class Difference:
    name: str
    label: str
    unit: str
    """`usd`, `count` or `ms`."""
    first: float | None
    second: float | None
    absolute: float | None
    percent: float | None


@dataclass(frozen=True)
class Comparison:
    first: SessionRow
    second: SessionRow
    rows: tuple[Difference, ...]


@dataclass(frozen=True)
class Series:
    """Cost over time: `starts[i]` opens the period that cost `costs[i]`."""

    unit: str
    """The length of a period, in words: `hour`, `6 hours`, `day`, `week`."""
    starts: tuple[float, ...]
    ends: tuple[float, ...]
    costs: tuple[float, ...]


@dataclass(frozen=True)
class ActiveSession:
    session: SessionRow
    recent_costs: tuple[float, ...]


@dataclass(frozen=True)
class LiveView:
    now: float
    today: Totals
    last_hour: Totals
    """Its cost is the burn rate."""
    in_range: Totals
    series: Series
    active: tuple[ActiveSession, ...]
    """Sessions with a call or message in the last 15 minutes, newest first."""
    feed: tuple[CallRow, ...]
    """Newest first."""
