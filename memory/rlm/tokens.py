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
# Each match is counted as a token. Syllables are short, so that words of any language are not undercounted.
_ONE_TOKEN = re.compile(
    r" ?(?:[A-Z]?[aeiou][a-z]{0,2}|(?:[st]h|[A-Za-z])[aeiou][a-z]?|[A-Za-z]|[!-/:-@\[-`{-~])|\d{1,3}| {2,8}|[\0-\x7f]"
)
_ENGLISH = re.compile(r"\b(?:the|and|that|this|with|for|you|was|is|it|to|of|have|from|are|not|we|my)\b")
_LONG_WORD = re.compile(r"(?<![^ ])[a-z]{4,12}(?![^ .,\n])")

Count = Callable[[str], int]
_encoders: dict[Path, Count] = {}
_loading = threading.Lock()


def estimate(text: str) -> int:
    """Errs high, by about half for prose."""
    return sum(map(_estimate_line, text.splitlines(keepends=True)))


def _estimate_line(line: str) -> int:
    tokens = len(_ONE_TOKEN.findall(line))
    if _ENGLISH.search(line):  # whose words the vocabulary holds whole
        tokens -= len(_LONG_WORD.findall(line))
    if not line.isascii():
        # No character takes more tokens than it has bytes, and an everyday Chinese one takes about half as many.
        other = "".join(character for character in line if character > "\x7f")
        everyday = sum(0xB0 <= lead <= 0xD7 for lead in other.encode("gb2312", "ignore")[::2])
        tokens += len(other.encode(errors="replace")) - everyday * 4 // 3
    return tokens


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
    except (httpx.InvalidURL, ImportError, ValueError) as error:  # their words may hold a proxy's password
        raise OSError(f"the proxy settings cannot be used ({type(error).__name__})") from None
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
