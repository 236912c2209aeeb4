"""Finds motifs and lattices that no library holds."""
