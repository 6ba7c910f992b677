"""Access tokens for the mail server. They stay in memory, and no message quotes the token server."""

import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import AssertionSession, OAuth2Session
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from reports.errors import ReportError
from reports.mail.settings import TIMEOUT_SECONDS, OAuthSettings

SECRET_VARIABLE = "CASECAST_OAUTH_SECRET"
REFRESH_VARIABLE = "CASECAST_OAUTH_REFRESH_TOKEN"
KEY_VARIABLE = "CASECAST_OAUTH_KEY_FILE"
SPARE_SECONDS = 120  # a token must outlast the connection for which it is taken
# The error codes of RFC 6749, and Microsoft's own numbers.
CODES = re.compile(r"\b(?:invalid_(?:client|grant|request|scope)|unauthorized_client|AADSTS\d{5,7})\b")

_tokens: dict[tuple[OAuthSettings, str], tuple[str, float]] = {}  # each with the time until which it serves


def access_token(oauth: OAuthSettings, mailbox: str) -> str:
    token, until = _tokens.get((oauth, mailbox), ("", 0))
    if not token or time.monotonic() >= until:
        token, seconds = _new_token(oauth, mailbox)
        _tokens[oauth, mailbox] = token, time.monotonic() + seconds - SPARE_SECONDS
    return token


def _new_token(oauth: OAuthSettings, mailbox: str) -> tuple[str, float]:
    server = f"The token server {urlsplit(oauth.endpoint).netloc}"
    try:
        answer = _ask_as_client(oauth) if oauth.client_id else _ask_as_service_account(oauth, mailbox)
        if token := re.fullmatch(r"[!-~]+", answer["access_token"]):
            return token[0], float(answer.get("expires_in", 0))
    except AuthlibBaseError as error:
        codes = ", ".join(dict.fromkeys(CODES.findall(str(error)))) or "no reason given"
        raise ReportError(f"{server} refused the login ({codes}). {_advice(oauth)}") from None
    except requests.exceptions.SSLError:
        raise ReportError(
            f"{server} has a certificate that cannot be trusted. "
            "For your own certificate authority, name its file in REQUESTS_CA_BUNDLE."
        ) from None
    except (requests.ConnectionError, requests.Timeout):
        raise ReportError(f"{server} could not be reached.") from None
    except (requests.RequestException, ValueError, KeyError, TypeError):
        pass
    raise ReportError(f"{server} gave no token. Try again later, and check [mail.oauth].")


def _ask_as_client(oauth: OAuthSettings) -> Mapping[str, Any]:
    with OAuth2Session(
        oauth.client_id,
        _secret(SECRET_VARIABLE),
        token_endpoint_auth_method="client_secret_post",
        scope=oauth.wanted_scope,
        default_timeout=TIMEOUT_SECONDS,
    ) as session:
        session.max_redirects = 0  # the secret would follow
        if oauth.provider == "microsoft":
            return session.fetch_token(oauth.endpoint, grant_type="client_credentials")
        return session.refresh_token(oauth.endpoint, _secret(REFRESH_VARIABLE))


def _ask_as_service_account(oauth: OAuthSettings, mailbox: str) -> Mapping[str, Any]:
    try:
        account = json.loads(Path(_secret(KEY_VARIABLE)).read_bytes())
        issuer, key = account["client_email"], RSAKey.import_key(account["private_key"])
    except (OSError, ValueError, KeyError, TypeError, JoseError):
        # Not quoted, since the variable may hold the key itself.
        raise ReportError(f"{KEY_VARIABLE} should name a readable JSON key of a service account.") from None
    with AssertionSession(
        oauth.endpoint,
        issuer,
        subject=mailbox,
        claims={"scope": oauth.wanted_scope},
        key=key,
        alg="RS256",
        default_timeout=TIMEOUT_SECONDS,
    ) as session:
        session.max_redirects = 0
        return session.refresh_token()


def _secret(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise ReportError(f"[mail.oauth] needs the environment variable {variable}.")


def _advice(oauth: OAuthSettings) -> str:
    if oauth.provider == "microsoft":
        return f"Check `tenant`, `client_id` and {SECRET_VARIABLE}. A secret expires within two years."
    if oauth.client_id:
        return f"Check `client_id`, {SECRET_VARIABLE} and {REFRESH_VARIABLE}, which may have been revoked."
    return f"Check {KEY_VARIABLE}, the account's domain-wide delegation, and this machine's clock."
