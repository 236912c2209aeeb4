"""What the interfaces know of `pattern`."""

from pathlib import Path

from core.tool import EXAMPLES, Action, Facts, Input, Options, Reopener, Sample, Tool

LIBRARY = Path(__file__).parent / "motifs"


class PatternOptions(Options):
    """`pattern` needs no options, and chance plays no part in it."""


class PatternFacts(Facts):
    """What `pattern` found."""

    repeats: bool
    """False if the result is a plain trace."""
    motifs: dict[str, int]
    """The number of copies, by id."""
    lattice: list[list[float]] | None
    residual_paths: int


PATTERN = Tool(
    "pattern",
    "Turn a picture of an ornament into an SVG in which each motif is drawn once and reused.",
    PatternOptions,
    PatternFacts,
    ("svg", "png", "pdf", "json"),
    "core.pattern.run:pattern",
    Sample(EXAMPLES / "scatter.png"),
    (Input("motifs", "Your own motifs: SVG, or pictures with transparency. Without it they are found.", "pictures"),),
    (
        Action("recolor", "MOTIF=COLOUR: change a motif's main colour.", "core.pattern.output.result:recolour"),
        Action("swap", "MOTIF=MOTIF: put another motif in the place of every copy.", "core.pattern.output.result:swap"),
    ),
    Reopener(lambda content: b'"instances"' in content, "core.pattern.run:reopen"),
    positional=("motifs",),
)
