"""Bytes to text, however an editor saved them. Never fails, and never changes the count of line feeds."""

import codecs
import re

_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
SAMPLE_BYTES = 4096
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_LONE_BESIDE_A_LETTER = re.compile(r"(?<=[A-Za-z])[^\x00-\x7f](?![^\x00-\x7f])|(?<![^\x00-\x7f])[^\x00-\x7f][a-z]")


def wide_encoding(data: bytes) -> str | None:
    """The UTF-16 or UTF-32 form that a file is in, judged from its start."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    sample = data[:SAMPLE_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if odd > len(sample) / 8 and even <= odd / 10:
        return "utf-16-le"
    if even > len(sample) / 8 and odd <= even / 10:
        return "utf-16-be"
    return None


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:SAMPLE_BYTES] and wide_encoding(data) is None


def decode(data: bytes) -> str:
    if wide := wide_encoding(data):
        text = data.decode(wide, errors="replace")
    else:
        # PowerShell's `>>` adds UTF-16 to a UTF-8 file; without the NULs its Latin text is readable.
        data = data.replace(b"\0", b"")
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = _decode_mixed(data)
    # Files that were joined keep a byte order mark at each joint.
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n").replace("\r\n", "\n")


def _decode_mixed(data: bytes) -> str:
    """Each line is UTF-8 or else in the file's one legacy encoding."""
    lines = [_split_utf8(line) for line in data.removeprefix(codecs.BOM_UTF8).split(b"\n")]
    legacy = "gb18030" if _is_gbk(b"\n".join(rest for _, rest in lines if rest)[:65536]) else "cp1252"
    return "\n".join(start + rest.decode(legacy, errors="replace") for start, rest in lines)


def _split_utf8(line: bytes) -> tuple[str, bytes]:
    try:
        return line.decode(), b""
    except UnicodeDecodeError as error:
        start = line[: error.start].decode()
        if error.reason == "unexpected end of data" and not start.isascii():
            return start + "\ufffd", b""  # cut off in the middle of a character
        # A legacy character or two can be valid UTF-8 by chance; a longer run is real.
        return (start, line[error.start :]) if len(_NON_ASCII.findall(start)) > 3 else ("", line)


def _is_gbk(data: bytes) -> bool:
    """Windows-1252 often decodes as GBK too, but into rare characters glued to Latin letters."""
    text = data.decode("gb18030", errors="replace")
    characters = "".join(_NON_ASCII.findall(text))
    common = len(characters.encode("gb2312", errors="ignore")) // 2
    return common - len(_LONE_BESIDE_A_LETTER.findall(text)) > len(characters) / 2
