"""Draws the built-in motifs: `python -m training.pattern.library`."""
