"""Edits of flat art: its inks change, and its shapes bend only as far as their geometry allows."""
