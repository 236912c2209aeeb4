"""The Trace tab."""

from apps.web.layout import Control, Example, Mode, Tab
from core.edit.spec import TRACE

TAB = Tab(
    "Trace",
    2,
    "Turn a logo, a drawing or a photo into shapes.",
    [
        Mode(
            TRACE,
            "Trace",
            more=[Control("paths", "Most paths")],
            examples=[Example("horse.png", "Horse"), Example("cat.jpg", "Photo")],
        )
    ],
)
