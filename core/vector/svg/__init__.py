"""SVG to scenes and back."""
