"""Runs resvg for `core.media.resvg`, as a script of its own: requests come on standard input, answers go out."""

import contextlib
import faulthandler
import pickle
import sys

import resvg_py


def serve(most_bytes: int) -> None:
    """Answer each request with PNG bytes, or with resvg's complaint. Past a limit, the process ends."""
    if sys.platform == "linux":
        import resource

        # A lower limit that is already in force stays.
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        seconds, markup, settings = pickle.load(sys.stdin.buffer)
        # Unlike a thread of Python's, this watchdog does not need the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer: bytes | str
        try:
            answer = bytes(resvg_py.svg_to_bytes(markup, **settings))
        except BaseException as error:  # A Rust panic is no Exception.
            answer = str(error)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
