"""Text-guided vector editing (CLIPVG)."""
