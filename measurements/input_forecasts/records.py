"""The packed array of an `InputForecastBlock`. Days count from 1970, on the station's clock."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Records are in the order of their arrival. The last one of an (issued, day) is in effect.
RECORD = np.dtype([("issued", "<i4"), ("day", "<i4"), ("value", "<f4"), ("batch", "<i4")])
NO_BATCH = 0

type Records = NDArray[np.void]


def pack_records(records: Records) -> bytes:
    return zlib.compress(records.tobytes())


def unpack_records(packed: bytes | memoryview) -> Records:
    return np.frombuffer(zlib.decompress(packed) if packed else b"", RECORD)


def to_months(days: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def compute_keys(records: Records) -> NDArray[np.int64]:
    """Return for each record an integer that orders it by (issued, day)."""
    return (records["issued"].astype(np.int64) << 32) + records["day"]


def select_effective(records: Records) -> Records:
    """Return the last record of each (issued, day), in ascending order of those."""
    return records[::-1][np.unique(compute_keys(records)[::-1], return_index=True)[1]]


def compute_revision(records: Records) -> int:
    """Digest the values in effect, so that a repeated issue refreshes no forecast."""
    effective = select_effective(records)
    return zlib.crc32(compute_keys(effective).tobytes() + effective["value"].tobytes())
