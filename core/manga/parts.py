"""What the colouriser tells apart, and the scale at which it looks."""

from enum import IntEnum

CELL = 16
"""The pixels of its input that one of DINOv2's tokens covers."""
TILE = 28
"""The side, in tokens, of the pages that it learned from."""
EMBEDDING = 32
SAME_PAINT, SAMENESS_GAIN = 0.7, 12.0
"""Two embeddings are of one paint with the log odds `SAMENESS_GAIN * (cosine - SAME_PAINT)`."""


class Part(IntEnum):
    """In the order of its outputs."""

    OTHER = 0
    PAPER = 1
    """Balloons, gutters and margins."""
    BACKDROP = 2
    """The plain ground behind a figure."""
    SKIN = 3
    HAIR = 4
    CLOTHES = 5
    SKY = 6
    """Or water."""
    LEAVES = 7
    WOOD = 8
    """Or earth."""
    EYES = 9
    """Their whites, and teeth."""


PEOPLE = [Part.SKIN, Part.HAIR, Part.CLOTHES]
