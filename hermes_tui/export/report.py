"""A view, ready to be written in any format."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal["text", "id", "time", "usd", "count", "compact", "ms", "share", "figure"]
Row = Mapping[str, Any]


class Column(NamedTuple):
    """How people see a field. JSON and CSV have every field, whether it has a column or not."""

    name: str
    label: str
    kind: Kind = "text"
    """An `id` is never shortened, a `figure` is in words, and `usd` is `~` if the row is `estimated`."""
    minor: int = 0
    """In a narrow terminal, columns are dropped from the highest number down; 0 always stays."""

    @property
    def is_numeric(self) -> bool:
        return self.kind not in ("text", "id", "time")


class Chart(NamedTuple):
    title: str
    labels: Sequence[str]
    values: Sequence[float]
    kind: Kind = "usd"
    over_time: bool = False
    figures: Sequence[str] = ()
    """The values in words, where some are estimates or unknown."""


class Drawing(NamedTuple):
    """A picture in characters and as SVG. Whoever makes one has made the text in it safe."""

    title: str
    lines: Sequence[str]
    svg: str


@dataclass(frozen=True)
class Report:
    view: str
    title: str
    totals: Row
    rows: Iterable[Row]
    """May be an iterator, and then the report can be written once."""
    columns: Sequence[Column] = ()
    fields: Sequence[str] = ()
    """The header of a CSV file with no rows; by default, the columns' names."""
    subtitle: str = ""
    figures: Sequence[tuple[str, str]] = ()
    """The totals in words, for people: label and figure."""
    notes: Sequence[str] = ()
    charts: Iterable[Chart] = ()
    warnings: Sequence[str] = ()
    extra: Row = field(default_factory=dict)
    """More fields for JSON, beside `totals` and `rows`."""
    parts: Sequence[Report] = ()
    """Further reports: sections for people, and `views` in JSON."""
    worded_rows: Sequence[Row] = ()
    """What people see under `columns` in place of `rows`, where a cell holds more than one field."""
    drawings: Sequence[Drawing] = ()
