"""The studio page and its API."""
