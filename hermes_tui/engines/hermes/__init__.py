"""The only code that knows Hermes's files and versions."""
