"""The last few results of slow work."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """For work that `functools.lru_cache` cannot wrap, because it yields its progress."""

    def __init__(self, most: int) -> None:
        self._most, self._lock, self._kept = most, threading.Lock(), dict[Hashable, T]()

    def get(self, key: Hashable) -> T | None:
        """If it is still kept."""
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
            return self._kept.get(key)

    def put(self, key: Hashable, value: T) -> T:
        """Returns the value."""
        with self._lock:
            self._kept = dict([*self._kept.items(), (key, value)][-self._most :])
        return value
