"""The calls made for one question, within its bounds on calls, tokens and time."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import httpx

from ..settings import LlmSettings
from . import answers, client, outages
from .model import LlmError, Model, OutageError, UnknownModelError, is_loopback
from .wires import Prompt

Answer = dict[str, Any]
_AT_ONCE = 5
_POLL_SECONDS = 0.1
_retired_workers: set[tuple[str, str]] = set()


class Session:
    """HTTP runs on a loop of its own, where a call can be cut off at once; the caller's thread only waits."""

    def __init__(
        self,
        main: Model,
        worker: Model,
        bounds: LlmSettings,
        cache: Path,
        check_cancelled: Callable[[], None] | None = None,
    ) -> None:
        self.main, self._worker, self._bounds, self._cache = main, worker, bounds, cache
        self._check_cancelled = check_cancelled
        self._began = time.monotonic()
        self.calls = self.tokens = 0
        self.readers: dict[str, None] = {}  # the names of the models that were sent notes
        self.has_answered: set[str] = set()  # hosts
        self._clients: dict[bool, httpx.AsyncClient] = {}

    def __enter__(self) -> Self:
        outages.check(self._cache, self.main)
        self._loop = asyncio.new_event_loop()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._thread = threading.Thread(target=self._loop.run_forever, name="quoth-llm", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def time_used(self) -> float:
        """As a share of the deadline."""
        return (time.monotonic() - self._began) / self._bounds.deadline

    @property
    def tokens_left(self) -> int:
        return self._bounds.max_tokens - self.tokens

    def affords(self, calls: int, tokens: int) -> bool:
        return self.calls + calls <= self._bounds.max_calls and self.tokens + tokens <= self._bounds.max_tokens

    def ask(self, prompt: Prompt, seconds: float = math.inf) -> Answer:
        """Of the main model. Silence for fewer `seconds` than the deadline does not count as an outage."""
        if not self.affords(1, prompt.tokens):
            raise LlmError("the bounds allow no call; raise QUOTH_LLM_MAX_TOKENS or QUOTH_LLM_MAX_CALLS")
        seconds = min(seconds, self._bounds.deadline)
        (result,) = self._run([prompt], self.main, seconds, is_hurried=seconds < self._bounds.deadline)
        if isinstance(result, LlmError):
            raise result
        return result

    def ask_workers(self, prompts: Sequence[Prompt], time_share: float) -> list[Answer | LlmError]:
        """In parallel, until `time_share` of the deadline has passed."""
        worker = self._worker
        is_gone = (worker.base_url, worker.id) in _retired_workers or outages.pause(self._cache, worker)
        return self._run(prompts, self.main if is_gone else worker, self._bounds.deadline * time_share)

    def _run(
        self, prompts: Sequence[Prompt], model: Model, seconds: float, *, is_hurried: bool = False
    ) -> list[Answer | LlmError]:
        self.calls += len(prompts)
        futures = [
            asyncio.run_coroutine_threadsafe(self._one(model, prompt, seconds, is_hurried), self._loop)
            for prompt in prompts
        ]
        while wait(futures, _POLL_SECONDS).not_done:
            if self._check_cancelled:
                self._check_cancelled()
        results = [future.result() for future in futures]
        outage = next((result for result in results if isinstance(result, OutageError)), None)
        # A provider that answered a moment ago is slow or busy, and not down.
        if outage and model.host not in self.has_answered:
            outages.record(self._cache, self.main if model.host == self.main.host else model, outage)
        return results

    async def _one(self, model: Model, prompt: Prompt, seconds: float, is_hurried: bool) -> Answer | LlmError:
        deadline = self._began + seconds
        try:
            async with asyncio.timeout(deadline - time.monotonic()), self._turns:
                try:
                    return await self._call(model, prompt, deadline)
                except UnknownModelError:
                    if model == self.main:
                        raise
                    _retired_workers.add((model.base_url, model.id))
                    self.readers.pop(model.name, None)
                    return await self._call(model := self.main, prompt, deadline)
        except TimeoutError:
            if is_hurried:
                return LlmError(f"{model.name} gave no answer within {seconds:g} s")
            return OutageError(f"{model.name} gave no answer within the deadline of {self._bounds.deadline:g} s")
        except LlmError as error:
            return error

    async def _call(self, model: Model, prompt: Prompt, deadline: float) -> Answer:
        self.readers[model.name] = None
        self.tokens += prompt.tokens
        completion = await client.complete(self._client(model), model, prompt, deadline)
        self.has_answered.add(model.host)
        self.tokens += completion.tokens - prompt.tokens if completion.tokens else len(completion.text) // 3
        if (answer := answers.parse(completion.text, prompt.schema)) is None:
            raise LlmError(
                f"{model.name} sent {'a reply that is not the JSON asked for' if completion.text else 'an empty reply'}"
            )
        return answer

    def _client(self, model: Model) -> httpx.AsyncClient:
        is_local = is_loopback(urlsplit(model.base_url).hostname or "")  # never through a proxy
        if is_local not in self._clients:
            try:
                self._clients[is_local] = httpx.AsyncClient(trust_env=not is_local)
            except (OSError, ImportError, ValueError) as error:
                raise LlmError(f"the proxy or certificate settings cannot be used ({type(error).__name__})") from None
        return self._clients[is_local]

    async def _close(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        for http in self._clients.values():
            await http.aclose()
        await self._loop.shutdown_asyncgens()
