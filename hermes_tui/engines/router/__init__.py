"""Which tools a message needs: the model, the hint, and the proof on past sessions."""
