import gzip

from django.templatetags.static import static


def test_static_file_is_compressed_on_request_and_cached_for_a_year(client):
    address = static("css/site.css")
    plain, packed = client.get(address), client.get(address, headers={"Accept-Encoding": "gzip, br"})
    assert "?v=" in address
    assert "Content-Encoding" not in plain
    assert gzip.decompress(packed.getvalue()) == b"".join(plain.streaming_content)
    assert (packed["Content-Encoding"], packed["Content-Type"]) == ("gzip", plain["Content-Type"])
    assert "max-age=31536000" in packed["Cache-Control"]
    again = client.get(address, headers={"Accept-Encoding": "gzip", "If-None-Match": packed["ETag"]})
    assert again.status_code == 304
