"""Spending limits, the month's forecast, and alerts."""
