"""`quoth hook`: memory before each turn, and capture after it. It never stands in the user's way."""

import json
import logging
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from .. import settings as configuration
from ..settings import HOOK_LOG, Settings
from ..store.access import OWNER
from ..store.decoding import decode
from ..texts import prompt
from ..upkeep import projects
from ..upkeep.transcripts import speech

PROMPT_TOKENS = 500
START_TOKENS = 700
SHORTEST_PROMPT = 10
_SHORTEST_UNSPACED = 4  # Chinese and Japanese say in four characters what takes English twenty
_LONGEST_PROMPT = 2000
_MAX_LOG_BYTES = 200_000
_FRAME_TOKENS = 60
_OUR_TAG = re.compile(rf"<(?=\s*/?\s*{speech.RECALLED_TAG})", re.I)


def main(arguments: Sequence[str]) -> None:
    """Exit status 2 would block the user's prompt, so even a wrong flag is only logged."""
    cache = Path(os.environ.get("QUOTH_CACHE") or platformdirs.user_cache_path("quoth", appauthor=False)).expanduser()
    logging.getLogger().handlers = [logging.NullHandler()]
    try:
        flags = _flags(arguments)
        settings = configuration.load(**flags)
        cache = settings.cache
        context = _handle(json.loads(decode(sys.stdin.buffer.read())), settings, flags)
        if context:
            # Not `sys.stdout`: if the client has hung up, flushing that at exit would fail again and set a status.
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(context.encode(errors="replace"))
    except BaseException as error:  # noqa: BLE001
        _note(cache, error)


def _flags(arguments: Sequence[str]) -> dict[str, str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    names = {"--workspace": "workspace", "-w": "workspace", "--access": "access"}
    return {names[flag]: value for flag, value in zip(words[::2], words[1::2], strict=True)}


def _handle(event: dict[str, Any], settings: Settings, flags: dict[str, str]) -> str:
    name, cwd = event["hook_event_name"], str(event.get("cwd") or "")
    if name in ("Stop", "PreCompact", "SessionEnd"):
        transcript = event.get("transcript_path")
        if transcript and settings.access == OWNER and not projects.is_excluded(cwd, settings):
            command = ["digest", "--after-hook", "--", os.path.expanduser(transcript)]
            _in_background(command, settings, QUOTH_PROJECT=projects.project_at(cwd, settings))
        return ""
    question = _question(str(event["prompt"])) if name == "UserPromptSubmit" else ""
    if not question and name != "SessionStart":
        return ""

    from ..service import Service

    memory, project = Service(**flags), projects.project_at(cwd, settings)
    if question:
        reply = memory.volunteer(question, project, PROMPT_TOKENS - _FRAME_TOKENS)
    else:
        reply = memory.orient(project, START_TOKENS - _FRAME_TOKENS)
    if reply.outcome == "partial" or not question:
        _in_background(["index", "--after-hook"], settings)
    # `…` marks a cut, so the quote stays true while the tag in it is broken.
    text = _OUR_TAG.sub("…", reply.text)
    return (
        f"<{speech.RECALLED_TAG}>\n{prompt('recalled')}\n\n{text}\n</{speech.RECALLED_TAG}>\n" if reply.blocks else ""
    )


def _question(text: str) -> str:
    said = speech.spoken(text.encode(errors="replace").decode())
    is_short = len(said) < SHORTEST_PROMPT and len(speech.UNSPACED.findall(said)) < _SHORTEST_UNSPACED
    if is_short or speech.is_automated(said):
        return ""
    return said if len(said) <= _LONGEST_PROMPT else f"{said[: _LONGEST_PROMPT // 2]}\n{said[-_LONGEST_PROMPT // 2 :]}"


def _in_background(command: list[str], settings: Settings, **variables: str) -> None:
    """In a session of its own, so that it finishes even when the client exits."""
    if settings.workspace.is_dir() or command[0] == "digest":
        named = {} if settings.workspace_is_default else {"QUOTH_WORKSPACE": str(settings.workspace)}
        detached = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        with _log_file(settings.cache).open("ab") as errors:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "quoth", *command],  # -P: the user's project may have a `quoth` of its own
                env=os.environ | named | variables | {"QUOTH_ACCESS": settings.access},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
                creationflags=detached,
            )


def _log_file(cache: Path) -> Path:
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = cache / HOOK_LOG
    if file.is_file() and file.stat().st_size > _MAX_LOG_BYTES:
        file.replace(file.with_suffix(".old"))
    return file


def _note(cache: Path, error: BaseException) -> None:
    from datetime import datetime

    from ..store.gate import clean_line

    with suppress(OSError), _log_file(cache).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {type(error).__name__}: {clean_line(str(error))[:500]}\n")
