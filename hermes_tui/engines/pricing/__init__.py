"""Tokens and time in, dollars and their source out."""

from hermes_tui.engines.pricing.pricer import ListedModel, Pricer
from hermes_tui.engines.pricing.provider_usage import usage_from_provider
from hermes_tui.engines.pricing.quote import Price, Quote, QuoteLine

__all__ = ["ListedModel", "Price", "Pricer", "Quote", "QuoteLine", "usage_from_provider"]
