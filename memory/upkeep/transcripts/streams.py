"""A transcript's records, one at a time: plain, compressed, in UTF-16, or wrapped by a cold archive."""

import codecs
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from ...openclaw import dig
from ...store.decoding import SAMPLE_BYTES, decode, wide_encoding

MAX_RECORD_BYTES = 16 << 20  # a longer one is an image or a tool's output
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Transcript:
    name: str
    changed: float
    stamp: str  # differs whenever there is something new
    lines: Callable[[], Iterator[str]]
    session: str = ""  # where the records do not say


def lines_of(stream: IO[bytes]) -> Iterator[str]:
    import zstandard

    start = stream.read(SAMPLE_BYTES)
    stream.seek(0)
    if start.startswith(_ZSTD_MAGIC):
        stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True))
    elif encoding := wide_encoding(start):
        with io.TextIOWrapper(stream, encoding, "replace", newline="\n") as text:
            while wide := text.readline(MAX_RECORD_BYTES):
                yield _unwrapped(wide.lstrip("\ufeff"))
        return
    try:
        while line := stream.readline(MAX_RECORD_BYTES):
            if len(line) < MAX_RECORD_BYTES:
                yield _unwrapped(decode(line.removeprefix(codecs.BOM_UTF8)))
            while len(line) == MAX_RECORD_BYTES and not line.endswith(b"\n"):
                line = stream.readline(MAX_RECORD_BYTES)
    except zstandard.ZstdError as error:
        raise OSError(f"its compression is damaged ({error})") from None


def _unwrapped(line: str) -> str:
    """OpenClaw's cold archives wrap each table row in a record that is tagged by `kind`."""
    if '"kind"' in line[:20]:
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
            if dig(record, "kind") == "header":
                return json.dumps({"type": "session", "id": record.get("sessionId")})
            if dig(record, "kind") == "event" and isinstance(event := dig(record, "row", "event_json"), str):
                return event
    return line
