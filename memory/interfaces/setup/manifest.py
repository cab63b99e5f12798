"""The manifest of the Claude Desktop bundle."""

from typing import Any

from ... import __version__
from ..tools import TOOLS
from . import archives

ENTRY_POINT = "server.py"
# Each becomes QUOTH_<NAME>. The empty default means unset; with none, the placeholder itself would be passed on.
_SETTINGS: dict[str, dict[str, Any]] = {
    "workspace": {
        "type": "directory",
        "title": "Memory folder",
        "description": "The folder of Markdown notes. Leave it empty to share the one that your other clients use "
        "(at first, ~/.quoth/workspace).",
    },
    "llm": {
        "type": "string",
        "title": "LLM (optional)",
        "description": "provider/model, or off. Recall sends parts of your notes to this model. "
        "Leave it empty to follow Quoth's own settings.",
    },
    "llm_api_key": {
        "type": "string",
        "title": "API key (optional)",
        "description": "The key for that provider.",
        "sensitive": True,
    },
}


def manifest() -> dict[str, Any]:
    about = archives.distribution().metadata
    return {
        "manifest_version": "0.4",
        "name": "quoth",
        "display_name": "Quoth",
        "version": __version__,
        "description": about["Summary"],
        "author": {"name": "The Quoth authors"},
        "license": "MIT",
        "server": {
            "type": "uv",
            "entry_point": ENTRY_POINT,
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", ENTRY_POINT],
                "env": {f"QUOTH_{name.upper()}": f"${{user_config.{name}}}" for name in _SETTINGS},
            },
        },
        "tools": [{"name": tool.name, "description": tool.description} for tool in TOOLS],
        "user_config": {name: {**setting, "required": False, "default": ""} for name, setting in _SETTINGS.items()},
        "compatibility": {"platforms": ["darwin", "win32", "linux"], "runtimes": {"python": about["Requires-Python"]}},
    }
