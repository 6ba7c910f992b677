"""HTTP for every source."""

from urllib.parse import urlsplit

import requests

from etl.errors import SourceError


def download(url: str, max_bytes: int) -> bytes:
    """The whole file at `url`. Messages name only the host, since the rest may hold a key."""
    host = urlsplit(url).hostname
    try:
        with requests.get(url, timeout=60, stream=True) as response:
            if not response.ok:
                raise SourceError(f"{host} answered {response.status_code}.")
            content = bytearray()
            for chunk in response.iter_content(1 << 20):
                content += chunk
                if len(content) > max_bytes:
                    raise SourceError(f"The file at {host} is over the limit of {max_bytes >> 20} MB.")
            return bytes(content)
    except requests.RequestException as error:
        raise SourceError(f"The download from {host} failed ({type(error).__name__}).") from None
