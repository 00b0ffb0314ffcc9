"""The ledger: what every source observed, reconciled into one row per call."""
