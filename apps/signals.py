"""Ends a process by unwinding, which, unlike the default death, removes half-written files and stops workers."""

import signal
import sys


def unwind_on_termination() -> None:
    """Call from the main thread. A signal that is ignored, as under `nohup`, stays ignored."""
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
