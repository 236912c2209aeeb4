"""Finds where a motif may be, from its edges."""
