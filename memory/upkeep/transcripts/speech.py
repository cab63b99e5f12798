"""What a person or an agent really said, without what their clients wrap around it."""

import re

from ...store.gate import clean

RECALLED_TAG = "relevant-memories"
_WRAPPERS = (
    rf"{RECALLED_TAG}|system-reminder|command-[\w-]+|local-command-[\w-]+|ide_\w+|bash-(?:input|stdout|stderr)|think(?:ing)?"
    r"|[\w-]*notification|user-prompt-submit-hook|environment_context|[\w ]*instructions|turn_aborted"
    r"|user_shell_command|skill"
)
_WRAPPED = re.compile(rf"<({_WRAPPERS})(?: [^<>]{{0,200}})?>.*?(?:</\1>|\Z)", re.S | re.I)
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.S | re.M)
_CHANNEL_METADATA = re.compile(r"^.{0,60}\(untrusted[^)\n]{0,40}\):$|^\[[^\]\n]{0,80}\d\d:\d\d[^\]\n]{0,20}\] ", re.M)
# Our own replies' forms, quoted mail, and tables.
_NOT_PROSE = re.compile(r"^[ \t]*(?:## \S.*|\d+: .*|>.*|\|.*|.*\(\S+\.md:\d+\).*)$", re.M)
_AUTOMATED = re.compile(
    r"\[cron:|System: \[|\[System Message\]|Read HEARTBEAT\.md|\[OpenClaw heartbeat|\[Request interrupted"
    r"|Caveat: The messages below"
    r"|This session is being continued from|# AGENTS\.md instructions|A new session was started via"
    r"|Pre-compaction memory flush"
    r"|/[\w:-]+\s*$|heartbeat(?: poll| check)?\W*$",
    re.I,
)
_SILENT = re.compile(r"\b(?:HEARTBEAT_OK|NO_REPLY)\b")


def is_automated(text: str) -> bool:
    return bool(_AUTOMATED.match(text.lstrip()) or _SILENT.search(text))


def spoken(text: str) -> str:
    """Gated. The gate goes first, so that no later cut can leave half of a secret or of a private span."""
    text = _WRAPPED.sub("", clean(text))
    text = _CHANNEL_METADATA.sub("", _FENCED.sub("", text)).strip()
    return "" if is_automated(text) else text


def prose(text: str) -> str:
    return _NOT_PROSE.sub("", spoken(text)).strip()
