"""Trained models and their manifest."""
