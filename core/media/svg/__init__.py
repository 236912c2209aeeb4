"""A user's SVG: parsed within bounds, its CSS resolved, and drawn."""
