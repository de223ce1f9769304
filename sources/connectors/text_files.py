"""Finds the end of the complete lines of a file that may still be being written."""

# gzip, zip (which includes xlsx and ods) and xls. The importer detects their truncation.
_CONTAINER_SIGNATURES = (b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def strip_partial_line(content: bytes) -> bytes:
    """Return `content` without a last line that lacks its terminator."""
    if content.startswith(_CONTAINER_SIGNATURES):
        return content
    end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    is_utf16_little_endian = end % 2 == 1 and content[end : end + 1] == b"\0"
    return content[: end + is_utf16_little_endian]
