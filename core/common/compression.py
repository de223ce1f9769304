"""Compression of large downloads."""

import zlib
from collections.abc import Iterable, Iterator

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.utils.cache import patch_vary_headers

_GZIP_WINDOW_BITS = zlib.MAX_WBITS | 16


def compress_quickly[Response: (HttpResponse, StreamingHttpResponse)](
    request: HttpRequest, response: Response
) -> Response:
    """Apply gzip's fastest level: on long columns of numbers, the middleware's costs more than the view.

    The body must hold no secret, because this adds none of the middleware's padding against BREACH.
    """
    patch_vary_headers(response, ["Accept-Encoding"])
    if not re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        return response
    if isinstance(response, StreamingHttpResponse):
        response.streaming_content = _compress_chunks(iter(response))
    else:
        response.content = b"".join(_compress_chunks([response.content]))
    response["Content-Encoding"] = "gzip"
    return response


def _compress_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_GZIP_WINDOW_BITS)
    yield from filter(None, map(compressor.compress, chunks))
    yield compressor.flush()
