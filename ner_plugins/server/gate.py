"""What every request passes through: who may ask, and what a failure tells whom."""

import asyncio
import base64
import hmac
import ipaddress
import logging
import traceback
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ner_plugins.core.errors import InputError
from ner_plugins.server.messages import Refusal

TOKEN_VARIABLE = "NER_PLUGINS_TOKEN"

logger = logging.getLogger(__name__)


class Gate:
    """ASGI middleware. With a token it admits whoever has it; without, only this machine."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._admit(scope)
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            await _refusal_for(error).response()(scope, receive, send)

    def _admit(self, scope: Scope) -> None:
        headers = dict(scope["headers"])
        if self._token is None:
            # A web site can point its own name at 127.0.0.1, but the Host header then shows it.
            if not _names_loopback(headers.get(b"host", b"")):
                raise Refusal(
                    HTTPStatus.FORBIDDEN,
                    "the Host header is not localhost or a loopback address; to be reached by "
                    f"another name, start the server with {TOKEN_VARIABLE} set",
                )
        elif scope["path"] != "/health":
            given = _token_in(headers.get(b"authorization", b""))
            if not hmac.compare_digest(given, self._token.encode()):
                raise Refusal(
                    HTTPStatus.UNAUTHORIZED,
                    "send the server's token as `Authorization: Bearer TOKEN`, or as the password",
                    {"WWW-Authenticate": 'Basic realm="ner-plugins", charset="UTF-8"'},
                )
        sent_from = headers.get(b"sec-fetch-site")
        if scope["method"] == "POST" and sent_from in (b"cross-site", b"same-site"):
            raise Refusal(HTTPStatus.FORBIDDEN, "pages of other sites may not use this server")


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    try:
        name = urlsplit(f"//{host.decode()}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _token_in(authorization: bytes) -> bytes:
    """Browsers and Label Studio can only send a name and a password; the name is ignored."""
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() != b"basic":
        return credentials.strip()
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""


def _refusal_for(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
    if isinstance(error, asyncio.CancelledError):
        return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the server is stopping; ask again later")
    # An exception's message can quote the text, so the log gets its type and its place alone.
    kind, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    logger.error("a request failed with %s at\n%s", kind, frames.rstrip())
    return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, f"the server failed with {kind}: {error}")
