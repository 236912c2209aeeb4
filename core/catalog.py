"""Every tool. The command line and the API are built from this list."""

from core.edit.spec import EDIT, TRACE
from core.garment.spec import GARMENT
from core.manga.spec import COLORIZE, RETONE, SCREEN
from core.paint.spec import PAINT
from core.pattern.spec import PATTERN

TOOLS = (TRACE, EDIT, PATTERN, PAINT, SCREEN, COLORIZE, RETONE, GARMENT)
