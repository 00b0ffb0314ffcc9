"""Why a plugin does nothing, found by reading it. No plugin code is ever imported or run."""
