"""Measurements of quality and speed, against peers in the same run. See docs/benchmarks.md."""
