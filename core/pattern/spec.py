"""What the interfaces know of `pattern`."""

from core.tool import Input, Options, Tool


class PatternOptions(Options):
    """`pattern` needs no options, and chance plays no part in it."""


PATTERN = Tool(
    "pattern",
    "Turn a picture of an ornament into an SVG in which each motif is drawn once and reused.",
    PatternOptions,
    ("svg", "png", "pdf", "json"),
    "core.pattern.run:pattern",
    (Input("motifs", "Your own motifs: SVG, or pictures with transparency. Without it they are found.", "pictures"),),
)
