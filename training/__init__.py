"""Trains the networks and exports them to weights/."""
