"""Stroke painting (Paint Transformer)."""
