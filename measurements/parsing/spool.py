"""Data that is too large for memory, in temporary files that the system deletes however the process ends."""

import pickle
import tempfile
import weakref
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from measurements.parsing import limits

_PARTS_IN_MEMORY = 2


def open_temporary_file(owner: object) -> IO[bytes]:
    """Return a new file, which is closed when `owner` is released."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file


@dataclass(frozen=True)
class _Pickled:
    offset: int


class Spool[Item]:
    """An append-only list. Items past the rows of `_PARTS_IN_MEMORY` parts are pickled to a temporary file.

    An item that is read may be a copy, so append a modified one to another spool.
    Instances of `shared_types` within an item stay in memory, and keep their identity.
    """

    def __init__(self, shared_types: tuple[type, ...] = ()) -> None:
        self.row_count = 0
        self._entries: dict[Hashable, list[Item | _Pickled]] = {}
        self._shared_types = shared_types
        self._shared_objects: dict[int, object] = {}
        self._file: IO[bytes] | None = None

    @property
    def is_in_memory(self) -> bool:
        return self.row_count <= _PARTS_IN_MEMORY * limits.PART_SIZE

    def append(self, item: Item, row_count: int, key: Hashable = None) -> None:
        self.row_count += row_count
        entry = item if self.is_in_memory else self._write_item(item)
        self._entries.setdefault(key, []).append(entry)

    def __iter__(self) -> Iterator[Item]:
        """Yield the items that have no key."""
        return self.iter_items(None)

    def iter_items(self, key: Hashable) -> Iterator[Item]:
        for entry in self._entries.get(key, ()):
            yield self._read_item(entry) if isinstance(entry, _Pickled) else entry

    def drain_items(self) -> Iterator[Item]:
        """Yield the items that have no key, for the last time. The spool is then empty."""
        entries = self._entries.pop(None, [])
        while entries:
            yield self._read_item(entry) if isinstance(entry := entries.pop(0), _Pickled) else entry
        if self._file:
            self._file.truncate(0)
        self.row_count = 0

    def _write_item(self, item: Item) -> _Pickled:
        self._file = self._file or open_temporary_file(self)
        entry = _Pickled(self._file.seek(0, 2))
        pickler = pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
        if self._shared_types:
            pickler.persistent_id = self._share_object  # type: ignore[method-assign]
        pickler.dump(item)
        return entry

    def _read_item(self, entry: _Pickled) -> Item:
        assert self._file
        self._file.seek(entry.offset)
        unpickler = pickle.Unpickler(self._file)
        unpickler.persistent_load = self._shared_objects.__getitem__  # type: ignore[method-assign]
        item: Item = unpickler.load()
        return item

    def _share_object(self, obj: Any) -> int | None:
        if not isinstance(obj, self._shared_types):
            return None
        self._shared_objects[id(obj)] = obj
        return id(obj)
