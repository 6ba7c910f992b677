"""HTTP for every source. Messages name only the host, since the rest of an address may hold a key."""

import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TypeVar

import requests
from pydantic import TypeAdapter, ValidationError
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from etl.errors import SourceError
from etl.services.pacing import Allowance, wait

Body = TypeVar("Body")
Query = Mapping[str, str | float | list[str]]

AGENT = f"casecast/{version('casecast')}"
RETRY = Retry(total=4, backoff_factor=1, status_forcelist=[429, *range(500, 600)])
TIMEOUT = 15, 120  # seconds to connect and to answer; the World Bank has taken 45
LONGEST_RETRY_AFTER = 300  # seconds; the whole run waits meanwhile
REASON_FIELDS = "errorCode", "message", "messages", "reason", "detail"

# urllib3 logs whole addresses.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


class RefusedError(SourceError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, message: str, delay: float = 0) -> None:
        super().__init__(message)
        self.delay = delay


class _Session(requests.Session):
    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """On a redirect to another server, requests itself drops only `Authorization`."""
        super().rebuild_auth(prepared_request, response)
        if self.should_strip_auth(str(response.request.url), str(prepared_request.url)):
            prepared_request.headers.pop("X-API-Key", None)


@dataclass
class Client:
    base_url: str = field(repr=False)
    allowance: Allowance | None = None
    key: str = field(default="", repr=False)
    key_scheme: str | None = None  # of an Authorization header; without one the key goes in X-API-Key
    agent: str = AGENT
    advice: Mapping[int, str] = field(default_factory=dict)  # the remedy for each status
    max_bytes: int = 100 << 20

    @property
    def host(self) -> str:
        return re.split(r"[/?#]", self.base_url.partition("//")[2])[0].rpartition("@")[2]

    def json(
        self, shape: type[Body], path: str, query: Query | None = None, calls: float = 1, post: object = None
    ) -> Body:
        """With `post`, that is sent as JSON. It may be sent again, so it must do no harm twice."""

        def parse(body: bytes) -> Body:
            try:
                return TypeAdapter(shape).validate_json(body)
            except ValidationError as error:
                problem = error.errors()[0]
            if body.lstrip().startswith(b"<"):
                raise SourceError(f"{self.host} sent a web page instead of data. Check base_url.")
            if problem["type"] == "json_invalid":
                raise _PassingError(f"The answer from {self.host} broke off.")
            detail = self.quoted(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")
            raise SourceError(f"{self.host} sent data in an unknown form ({detail}). Check base_url.")

        return self.get(parse, path, query, calls, post)

    def get(
        self,
        parse: Callable[[bytes], Body],
        path: str = "",
        query: Query | None = None,
        calls: float = 1,
        post: object = None,
    ) -> Body:
        # Not left to urllib3, which would neither pace its attempts nor repeat one that fails in the body.
        retry = RETRY
        while True:
            if self.allowance:
                self.allowance.spend(calls, self.host)
            try:
                return parse(self._attempt(path, query, post))
            except _PassingError as error:
                if error.delay > LONGEST_RETRY_AFTER:
                    raise SourceError(f"{error} Try again in {error.delay / 60:.0f} minutes.") from None
                if not retry.total:
                    raise SourceError(f"{error} Gave up after {len(retry.history) + 1} attempts.") from None
                retry = retry.increment()
                wait(max(error.delay, retry.get_backoff_time(), 1), str(error))

    def quoted(self, text: str) -> str:
        """A server's words, fit for a message: some servers repeat the request."""
        text = text.replace(self.key, "…") if self.key else text
        return " ".join(re.sub(r"\?\S+|[\x00-\x1f\x7f-\x9f]", " ", text).split())[:300]

    def reason(self, body: str) -> str:
        """What a refusal says, in JSON or as plain text."""
        try:
            fields = TypeAdapter(dict).validate_json(body)
        except ValidationError:
            return "" if body.lstrip().startswith("<") else self.quoted(body.strip().partition("\n")[0])
        parts = [fields[name] for name in REASON_FIELDS if name in fields]
        return self.quoted(" ".join(" ".join(map(str, p)) if isinstance(p, list) else str(p) for p in parts))

    def delay(self, response: requests.Response, body: str) -> float:
        """The seconds for which a refusal asks to be left alone."""
        with suppress(InvalidHeader, ValueError):
            return RETRY.parse_retry_after(response.headers.get("Retry-After", "0"))
        return 0

    def is_answer(self, status: int, body: bytes) -> bool:
        return status == 200

    def answered(self, response: requests.Response) -> None:
        """For services whose good answers say how much of the allowance is left."""

    def _attempt(self, path: str, query: Query | None, post: object) -> bytes:
        url = self.base_url.rstrip("/") + path if path else self.base_url
        try:
            with _Session() as session:
                session.headers["User-Agent"] = self.agent
                session.auth = self._sign if self.key else None
                method = "GET" if post is None else "POST"
                with session.request(method, url, query, json=post, timeout=TIMEOUT, stream=True) as response:
                    body = self._read(response)
        except requests.exceptions.SSLError:
            raise SourceError(
                f"No secure connection to {self.host}. If its certificate comes from your own authority, "
                "name that authority's file in REQUESTS_CA_BUNDLE."
            ) from None
        except requests.exceptions.ChunkedEncodingError:
            raise _PassingError(f"The answer from {self.host} broke off.") from None
        except (requests.ConnectionError, requests.Timeout):
            raise _PassingError(f"{self.host} did not answer.") from None
        except (requests.RequestException, HTTPError, ValueError) as error:
            raise SourceError(f"The request to {self.host} failed ({type(error).__name__}).") from None
        status = response.status_code
        if self.is_answer(status, body):
            self.answered(response)
            return body
        text = body.decode(errors="replace")
        reason = self.reason(text).rstrip(".")
        message = f"{self.host} answered {status}{reason and ': '}{reason}. {self.advice.get(status, '')}"
        if RETRY.is_retry("GET", status):
            raise _PassingError(message.strip(), self.delay(response, text))
        raise RefusedError(message.strip(), status)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.key_scheme:
            request.headers["Authorization"] = f"{self.key_scheme} {self.key}"
        else:
            request.headers["X-API-Key"] = self.key
        return request

    def _read(self, response: requests.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_content(1 << 16):
            body += chunk
            if max(len(body), response.raw.length_remaining or 0) > self.max_bytes:
                raise SourceError(
                    f"The answer from {self.host} is over the limit of {self.max_bytes >> 20} MB."
                )
        return bytes(body)


class _FileClient(Client):
    def reason(self, body: str) -> str:
        return ""  # it may repeat any part of a secret address


def download(url: str, max_bytes: int) -> bytes:
    """The whole file at `url`."""
    advice = dict.fromkeys([401, 403, 404, 410], "Check that the url opens without signing in.")
    return _FileClient(url, advice=advice, max_bytes=max_bytes).get(bytes)
