"""Every tool. The command line and the API are built from this list."""

from core.edit.spec import EDIT, TRACE
from core.paint.spec import PAINT
from core.pattern.spec import PATTERN

TOOLS = (TRACE, EDIT, PATTERN, PAINT)
