"""Putting a prompt together, with the notes fenced off as data."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..llm.wires import Prompt
from ..texts import prompt
from .findings import Request
from .tokens import Count

_LONGEST_QUESTION = 1500
_FENCE = re.compile(r"<(?=\s*/?\s*notes\s*>)", re.I)


def brief(name: str, schema: Mapping[str, Any], notes: str, task: Sequence[str], count: Count) -> Prompt:
    """The task comes last, where a small model still has it in mind."""
    user = "\n".join([f"<notes>\n{_FENCE.sub('‹', notes)}\n</notes>", *filter(None, task), "Reply in JSON."])
    return Prompt(prompt(name), user, schema, count(prompt(name)) + count(user))


def question_of(request: Request) -> list[str]:
    query = request.query
    if len(query) > _LONGEST_QUESTION:
        query = f"{query[: _LONGEST_QUESTION // 2]} … {query[-_LONGEST_QUESTION // 2 :]}"
    hints = f"Related words: {request.keywords[:300]}" if request.keywords else ""
    return [f"Today is {request.day:%A} {request.day}.", f"Question: {query}", hints]
