"""Fits copies of motifs to the picture's pixels."""
