"""The interfaces: command line, page and API. No image logic."""
