"""What your Hermes Agent costs, why, and what to change."""

__version__ = "0.1.0"
