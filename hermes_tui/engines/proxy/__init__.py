"""The metering proxy: passes model calls through unchanged, and says what each one used."""
