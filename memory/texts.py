"""Reading the files in `prompts/`."""

from functools import cache
from importlib.resources import files


@cache
def prompt(name: str) -> str:
    return (files("quoth.prompts") / f"{name}.md").read_text(encoding="utf-8").strip()
