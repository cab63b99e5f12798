"""What a person or an agent really said, without what their clients wrap around it."""

import re

from ...store.gate import clean

RECALLED_TAG = "relevant-memories"
UNSPACED = re.compile("[\u3041-\u30ff\u3400-\u9fff]")  # Chinese and Japanese
_LONGEST_READ = 200_000
_WRAPPERS = (
    rf"{RECALLED_TAG}|system-reminder|command-[\w-]+|local-command-[\w-]+|ide_\w+|bash-(?:input|stdout|stderr)"
    r"|think(?:ing)?|[\w-]*notification|user-prompt-submit-hook|environment_context|[\w ]*instructions|turn_aborted"
    r"|user_shell_command|skill|active_memory_plugin"
)
_WRAPPED = re.compile(rf"<({_WRAPPERS})(?: [^<>]{{0,200}})?>.*?(?:</\1>|\Z)", re.S | re.I)
_OPENCLAW_WRAPPED = re.compile(
    r"<<<(?:BEGIN_)?(OPENCLAW_INTERNAL_CONTEXT|EXTERNAL_UNTRUSTED_CONTENT).*?(?:<<<END_\1[^<>]{0,80}>>>|\Z)", re.S
)
_FENCED = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+).*?(?:^[ \t]*+\1|\Z)", re.S | re.M)
_CHANNEL_METADATA = re.compile(
    r"^.{0,200}⟦openclaw:ctx⟧$(?:\n.+)*+|^.{0,60}\(untrusted[^)\n]{0,40}\):$|^Context:$"
    r"|^\[[^\]\n]{0,80}\d\d:\d\d[^\]\n]{0,20}\] ",
    re.M,
)
# Our own replies' forms, headings, quoted mail, tables and indented code.
_NOT_PROSE = re.compile(r"[ \t]*+(?:#{1,6} |\d++: |>|\|)|(?: {4}|\t)[ \t]*+(?![-*+] |\d+\. )")
_OUR_CITATION = re.compile(r"\.md:\d++(?:-\d++)?\)")
_AUTOMATED = re.compile(
    r"\[cron:|System: \[|\[System Message\]|\[Inter-session message\]|Read HEARTBEAT\.md|\[OpenClaw heartbeat"
    r"|\[Request interrupted|Caveat: The messages below|This session is being continued from"
    r"|# AGENTS\.md instructions|A new session was started via|Pre-compaction memory flush"
    r"|Follow the heartbeat monitor|/[\w:-]++\s*+$|heartbeat(?: poll| check)?\W*+$",
    re.I,
)
_SILENT = re.compile(r"\b(?:HEARTBEAT_OK|NO_REPLY)\b")


def is_automated(said: str) -> bool:
    return bool(_AUTOMATED.match(said) or _SILENT.search(said))


def bounded(text: str) -> str:
    """Cut between words, so that the gate never sees half of a secret."""
    return text if len(text) <= _LONGEST_READ else text[: max(text.rfind(" ", 0, _LONGEST_READ), 0)]


def spoken(text: str) -> str:
    """Gated. The gate goes first, so that no later cut can leave half of a secret or of a private span."""
    text = _OPENCLAW_WRAPPED.sub("", _WRAPPED.sub("", clean(bounded(text))))
    return _CHANNEL_METADATA.sub("", _FENCED.sub("", text)).strip()


def prose(said: str) -> str:
    lines = (line for line in said.split("\n") if not (_NOT_PROSE.match(line) or _OUR_CITATION.search(line)))
    return "\n".join(lines).strip()
