"""Building the model, which needs the `train` extra, and adapting it, which does not."""
