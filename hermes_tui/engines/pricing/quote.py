"""What the pricer answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple


class Price(NamedTuple):
    """A cost, `None` if unknown. `list_usd` is what a subscription call would cost at list price."""

    cost_usd: float | None
    source: str
    estimated: bool = False
    confirmed: bool = False
    list_usd: float | None = None


@dataclass(frozen=True)
class QuoteLine:
    label: str
    quantity: str
    rate: str
    usd: float


@dataclass(frozen=True)
class Quote:
    """A price with its arithmetic: `lines` sum to the cost, and `rates` are dollars for one token."""

    price: Price
    matched_model: str | None
    rates: dict[str, float] | None
    lines: tuple[QuoteLine, ...]
    notes: tuple[str, ...]


@dataclass
class Working:
    """Filled in by the arithmetic when someone wants it shown."""

    matched_model: str | None = None
    rates: dict[str, float] | None = None
    lines: list[QuoteLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def dollars(usd: float) -> str:
    """A rate without rounding it to cents: $3.00, $0.075."""
    whole, _, fraction = f"{usd:,.6f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
