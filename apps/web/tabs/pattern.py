"""The Pattern tab."""

from apps.web.layout import Control, Example, Mode, Tab
from core.pattern.spec import PATTERN

TAB = Tab(
    "Pattern",
    3,
    "Find the motifs in an ornament. Each is drawn once and reused, so change one and every copy follows.",
    [
        Mode(
            PATTERN,
            "Find the motifs",
            [Control("motifs", "Your own motifs", settings={"help": "SVG, or PNG with transparency."})],
            examples=[
                Example("medallion.png", "Medallion"),
                Example("scatter.png", "Scatter"),
                Example("tiles.png", "Tiles"),
            ],
        )
    ],
)
