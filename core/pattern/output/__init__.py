"""Turns what was found into a design, and writes it."""
