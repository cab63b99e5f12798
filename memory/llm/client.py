"""One call to a model over HTTP, with the retries that providers ask for."""

import asyncio
import json
import random
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ..openclaw import dig
from . import wires
from .model import LlmError, Model, OutageError, UnknownModelError
from .wires import Completion, Prompt

MAX_RETRIES = 2
_FIRST_WAIT_SECONDS = 0.5
_CONNECT_SECONDS = 5
_MAX_RESPONSE_BYTES = 2 << 20
_NO_SUCH_MODEL = re.compile(
    r"model_not_|model\b[^.]{0,120}(?:not found|not exist|not available|retired|deprecated|decommissioned)"
    r"|(?:unknown|invalid|unsupported|no such|not a valid) model|(?:requested|this) model is not supported",
    re.I,
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
# What each model has refused, so that the next call does not offer it again.
_dropped: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


@dataclass(frozen=True)
class _Response:
    status: int
    headers: httpx.Headers
    text: str
    data: Any

    @property
    def message(self) -> str:
        error = wires.error_in(self.data)
        return str(dig(error, "message") or dig(error, "status_msg") or error or self.text)


async def complete(http: httpx.AsyncClient, model: Model, prompt: Prompt, deadline: float) -> Completion:
    """`deadline` is on the monotonic clock. The caller enforces it; here it only rules out a longer wait."""
    dropped = set(_dropped[model.base_url, model.id])
    retries = 0
    while True:
        try:
            response = await _post(http, model, wires.body(model, prompt, dropped))
        except httpx.TransportError as error:
            failure, wait = f"cannot be reached at {model.host} ({type(error).__name__})", None
        else:
            if response.status == 200:
                _dropped[model.base_url, model.id] = dropped
                return wires.completion(model, response.data)
            failure, wait = f"answered {response.status} ({model.scrub(response.message)})", _asked_wait(response)
            # This comes first, because a refused field can read like a retired model.
            if response.status in (400, 422) and (refused := _refused_option(model, response.text, dropped)):
                dropped.add(refused)
                continue
            if response.status == 404 or (response.status < 429 and _NO_SUCH_MODEL.search(response.text)):
                raise UnknownModelError(f"{model.name} {failure}; check the model's name and the base URL")
            _raise_unless_worth_retrying(model, response, failure)
        wait = _FIRST_WAIT_SECONDS * 2**retries * random.uniform(0.75, 1) if wait is None else wait
        if retries == MAX_RETRIES or time.monotonic() + wait >= deadline:
            raise OutageError(f"{model.name} {failure}")
        retries += 1
        await asyncio.sleep(wait)


async def _post(http: httpx.AsyncClient, model: Model, body: dict[str, Any]) -> _Response:
    """A redirect is not followed: it would take the notes, and perhaps the key, to another host."""
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    received = bytearray()
    try:
        async with http.stream(
            "POST", wires.url(model), json=body, headers=wires.headers(model), timeout=timeout
        ) as response:
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > _MAX_RESPONSE_BYTES:
                    raise LlmError(f"{model.name} sent more than {_MAX_RESPONSE_BYTES >> 20} MB")
    except (httpx.DecodingError, httpx.InvalidURL) as error:
        raise LlmError(f"{model.name} cannot be used ({type(error).__name__})") from None
    text, data, status = received.decode(errors="replace"), None, response.status_code
    with suppress(ValueError, RecursionError):
        data = json.loads(text)
    if status == 200 and (inner := wires.error_in(data)):
        code = dig(inner, "code")
        status = code if isinstance(code, int) and 400 <= code < 600 else 502
    return _Response(status, response.headers, text, data)


def _refused_option(model: Model, refusal: str, dropped: set[str]) -> str:
    options = wires.options(model).items()
    return next((name for name, words in options if name not in dropped and re.search(words, refusal, re.I)), "")


def _raise_unless_worth_retrying(model: Model, response: _Response, failure: str) -> None:
    if response.status in (401, 403):
        raise LlmError(f"{model.name} refused the key ({response.status}); check the key and the account")
    if response.status not in (408, 409, 429) and response.status < 500:
        raise LlmError(f"{model.name} {failure}")
    if response.headers.get("x-should-retry") == "false" or "insufficient_quota" in response.text:
        raise OutageError(f"{model.name} {failure}")


def _asked_wait(response: _Response) -> float | None:
    headers = response.headers
    delay = _RETRY_DELAY.search(response.text)
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
        lambda: float(delay[1] if delay else ""),
    )
    for read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            return max(0.0, read())  # type: ignore[no-untyped-call]
    return None
