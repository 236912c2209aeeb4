"""The line above a result: progress with the time left, a summary, or an error. Users' text stays text."""

import html
import time

from core.tool import Preview

EMPTY = '<div class="limner-empty">Your result will appear here.</div>'


def done(text: str) -> str:
    """A summary."""
    return f'<div class="limner-done">{html.escape(text)}</div>'


def error(text: str) -> str:
    """A message that screen readers announce."""
    return f'<div class="limner-error" role="alert">{html.escape(text)}</div>'


class Clock:
    """Estimates the time left from the pace of the current stage."""

    def __init__(self) -> None:
        self._stage, self._since, self._from = "", 0.0, 0.0

    def bar(self, preview: Preview) -> str:
        """The stage, the time left once it can be told, and a bar."""
        now, left = time.monotonic(), ""
        if preview.stage != self._stage:
            self._stage, self._since, self._from = preview.stage, now, preview.progress
        elif now - self._since > 1.5 and preview.progress > self._from:
            seconds = (1 - preview.progress) * (now - self._since) / (preview.progress - self._from)
            left = f" · about {seconds:.0f} s left"
        text = html.escape(preview.stage) + left
        return f'<div class="limner-busy">{text}<progress value="{preview.progress:.3f}"></progress></div>'
