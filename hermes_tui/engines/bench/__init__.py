"""Models compared on prompts and on task suites: one runner, store, budget and set of statistics."""
