"""Pattern vectorization (EF-DT)."""
