"""The recorder, which runs inside Hermes on the standard library alone."""
