"""Pictures, SVG and animations, in and out."""
