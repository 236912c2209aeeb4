"""The one exception that reaches users."""


class LimnerError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""
