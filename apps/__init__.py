"""The faces: command line, page and API. No image logic."""
