"""The other end of `core.system.isolation`: work comes on standard input, and answers go out."""

import contextlib
import ctypes
import faulthandler
import pickle
import signal
import sys

from core.system import memory

_SET_PARENT_DEATH_SIGNAL = 1
_ANSWER_SHARE = 1 / 16
"""Of the cap on memory. The caller, which has no cap, makes several times as much of an answer."""


def serve() -> None:
    """Past a cap, the process ends."""
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        work, seconds, most_bytes = pickle.load(sys.stdin.buffer)
        _cap_memory(most_bytes)
        # Unlike a thread of Python's, this watchdog does not need the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer = work()
        except MemoryError:
            return
        except Exception as error:
            answer = error
        except BaseException as panic:  # Rust's is no Exception, and cannot be pickled.
            answer = ValueError(str(panic))
        content = pickle.dumps(answer)
        faulthandler.cancel_dump_traceback_later()
        if len(content) > _ANSWER_SHARE * most_bytes:
            return
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        del work, answer, content
        memory.give_back()


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, by any signal, even while a library holds the GIL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _cap_memory(most_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        # A lower limit that is already in force stays.
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, resource.getrlimit(resource.RLIMIT_DATA)[1]))


if __name__ == "__main__":
    die_with_parent()
    serve()
