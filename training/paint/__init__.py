"""The stroke predictor."""
