"""Keep machine code on disk. Whatever goes wrong there costs only the time to compile again."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class ForgivingCache(FunctionCache):
    """Numba's cache, less its habit of raising when the disk is full or a file is damaged."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Give the stored code, or None."""
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # so that the next save mends it
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        """Store the code, if that can be done."""
        with suppress(Exception):  # saving reads the index too
            super().save_overload(signature, code)


class _CheckedFile(IndexDataCacheFile):
    """Store code with a checksum and its key, since the wrong bytes would crash Python.

    The index is written first, so after a failed save it can point to other code.
    """

    def save(self, key: Any, data: Any) -> None:
        stored = self._dump((key, self._source_stamp, data))
        super().save(key, (zlib.crc32(stored), stored))

    def load(self, key: Any) -> Any:
        found = super().load(key)
        if found is None or found[0] != zlib.crc32(found[1]):
            return None
        its_key, its_stamp, data = pickle.loads(found[1])
        return data if (its_key, its_stamp) == (key, self._source_stamp) else None
