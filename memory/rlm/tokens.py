"""Counting cl100k tokens without ever touching the network while a caller waits."""

import base64
import hashlib
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

RANKS_URL = "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
RANKS_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
_RANKS_NAME = hashlib.sha1(RANKS_URL.encode(), usedforsecurity=False).hexdigest()  # as tiktoken names it
# Part of the encoding's definition. tiktoken hands it out only together with a download.
_CL100K_PIECES = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
# Each match is counted as a token. Syllables are short, so that a word no vocabulary holds is not undercounted.
_ONE_TOKEN = re.compile(
    r" ?(?:(?:the|and|that|this|with|for|you|was|have|from|are|not|what|about|your)\b|[A-Z]?[aeiou][a-z]{0,2}"
    r"|[A-Za-z][aeiou][a-z]?|[st]h[aeiou][a-z]?|[A-Za-z]|[!-/:-@\[-`{-~])|\d{1,3}| {2,8}|[\x00-\x7f]"
)

Count = Callable[[str], int]
_encoders: dict[Path, Count] = {}
_loading = threading.Lock()


def estimate(text: str) -> int:
    """Errs high. No character can take more tokens than it has bytes."""
    return len(_ONE_TOKEN.findall(text)) + len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))


def counter(cache: Path) -> Count:
    """The exact count if the ranks are on disk, else the estimate."""
    with _loading:
        for file in _places(cache):
            if file not in _encoders and (ranks := _read_ranks(file)):
                _encoders[file] = _exact(ranks)
            if file in _encoders:
                return _encoders[file]
    return estimate


def fetch_ranks(cache: Path, url: str = RANKS_URL) -> None:
    """Raises `OSError` when they cannot be had."""
    import httpx

    if any(_read_ranks(file) for file in _places(cache)):
        return
    try:
        data = httpx.get(url, timeout=20, follow_redirects=True).raise_for_status().content
    except httpx.HTTPError as error:
        raise OSError(f"{type(error).__name__}: {error}") from None
    if hashlib.sha256(data).hexdigest() != RANKS_SHA256:
        raise OSError("the download has the wrong checksum")
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = cache / f"{_RANKS_NAME}.{os.getpid()}"
    unfinished.write_bytes(data)
    unfinished.replace(cache / _RANKS_NAME)


def _places(cache: Path) -> list[Path]:
    theirs = os.environ.get("TIKTOKEN_CACHE_DIR")
    return [folder / _RANKS_NAME for folder in ([Path(theirs)] if theirs else []) + [cache]]


def _read_ranks(file: Path) -> bytes:
    try:
        data = file.read_bytes()
    except OSError:
        return b""
    return data if hashlib.sha256(data).hexdigest() == RANKS_SHA256 else b""


def _exact(data: bytes) -> Count:
    import tiktoken

    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
    encoding = tiktoken.Encoding("cl100k_base", pat_str=_CL100K_PIECES, mergeable_ranks=ranks, special_tokens={})
    return lambda text: len(encoding.encode_ordinary(text))
