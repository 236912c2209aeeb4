"""Garment: a sketch becomes a product photo."""
