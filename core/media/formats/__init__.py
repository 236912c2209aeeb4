"""Decoders of pixel formats and of PDF."""
