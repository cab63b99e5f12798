"""What OpenClaw's configuration says about models. Its credential databases are never opened."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import __version__
from ..errors import SettingsError
from ..openclaw import OpenClaw, dig, epoch_seconds, read_json5
from .providers import Wire, provider_named

_WIRES = {
    "openai-completions": Wire.CHAT,
    "openai-responses": Wire.RESPONSES,
    "anthropic-messages": Wire.ANTHROPIC,
    "ollama": Wire.OLLAMA,
    "google-generative-ai": Wire.CHAT,
    "github-copilot": None,  # depends on the model
    "": None,
}
_VARIABLE_NAME = re.compile(r"\$?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)|\$([A-Z][A-Z0-9]*)|secretref-env:(\w+)")
_COPILOT_HOST = re.compile(r"(?:^|;)\s*proxy-ep=(?:https://)?proxy\.((?:[\w-]+\.)*githubcopilot\.com)(?:;|$)")


@dataclass(frozen=True, repr=False)
class Configured:
    base_url: str = ""
    wire: Wire | None = None
    key: str = ""
    key_problem: str = ""  # why a key that is configured cannot be used
    headers: Mapping[str, str] = field(default_factory=dict)


def model_reference(claw: OpenClaw, agent: str, setting: str) -> str:
    """`provider/model` for `model` or `utilityModel`: the agent's own, else the default."""
    for value in (dig(claw.agents().get(agent), setting), claw.get("agents", "defaults", setting)):
        if reference := claw.expand(value.get("primary") if isinstance(value, dict) else value):
            catalog = claw.get("agents", "defaults", "models")
            items = catalog.items() if isinstance(catalog, dict) else ()
            return next(
                (name for name, item in items if str(dig(item, "alias")).lower() == reference.lower()), reference
            )
    return ""


def configured(claw: OpenClaw, agent: str, provider: str, model_id: str) -> Configured:
    current = _provider_in(claw.get("models", "providers"), provider)
    generated = _provider_in(_generated_providers(claw, agent), provider)
    # An old address survives in the generated file, and the key beside it belongs to that address.
    is_outdated = "baseUrl" in current and claw.expand(current["baseUrl"]) != claw.expand(generated.get("baseUrl"))
    table = current if is_outdated else generated | current
    base_url = claw.expand(table.get("baseUrl"))
    if table.get("baseUrl") and not base_url:
        raise SettingsError(f"OpenClaw's `baseUrl` for {provider} names a variable that is not set")
    models = table["models"] if isinstance(table.get("models"), list) else []
    api = str(next((dig(m, "api") for m in models if dig(m, "id") == model_id), None) or table.get("api") or "")
    if api not in _WIRES:
        raise SettingsError(f"OpenClaw reaches {provider} through `{api}`, which Quoth does not speak; set QUOTH_LLM")
    if api == "google-generative-ai" and base_url and not base_url.rstrip("/").endswith("/openai"):
        base_url = base_url.rstrip("/") + "/openai"
    key = _secret(claw, table.get("apiKey"))
    headers = table["headers"] if isinstance(table.get("headers"), dict) else {}
    return Configured(
        base_url,
        _WIRES[api],
        key,
        "OpenClaw keeps its key where Quoth does not look" if table.get("apiKey") and not key else "",
        {name: text for name, value in headers.items() if (text := _secret(claw, value))},
    )


def cached_copilot(claw: OpenClaw) -> Configured | None:
    """The short-lived token that OpenClaw last fetched, while it lasts."""
    try:
        cached = read_json5(claw.state / "credentials" / "github-copilot.token.json")
    except SettingsError:
        return None
    token, expires = dig(cached, "token"), dig(cached, "expiresAt")
    if (
        not isinstance(token, str)
        or not isinstance(expires, int | float)
        or dig(cached, "domain") not in (None, "github.com")
    ):
        return None
    if epoch_seconds(expires) < time.time() + 60:
        return None
    host = _COPILOT_HOST.search(token)
    headers = {"Editor-Version": f"quoth/{__version__}"}
    headers |= {"Copilot-Integration-Id": str(cached["integrationId"])} if cached.get("integrationId") else {}
    return Configured(f"https://api.{host[1]}" if host else "", key=token, headers=headers)


def _generated_providers(claw: OpenClaw, agent: str) -> Any:
    file = claw.state / "agents" / agent / "agent" / "models.json"
    return dig(read_json5(file), "providers") if file.is_file() and claw.get("models", "mode") != "replace" else None


def _provider_in(providers: Any, name: str) -> dict[str, Any]:
    known = provider_named(name)
    items = (
        [(key, table) for key, table in providers.items() if isinstance(table, dict)]
        if isinstance(providers, dict)
        else []
    )
    exact = (table for key, table in items if key.lower() == name.lower())
    return next(exact, None) or next((table for key, table in items if known and provider_named(key) is known), {})


def _secret(claw: OpenClaw, value: object) -> str:
    """A literal or a reference to the environment. A `file`, `exec` or `store` source is left alone."""
    if isinstance(value, dict):
        return claw.variables.get(str(value.get("id")), "") if value.get("source") == "env" else ""
    if isinstance(value, str) and (variable := _VARIABLE_NAME.fullmatch(value.strip())):
        return claw.variables.get(variable[variable.lastindex or 0], "")
    return "" if value == "secretref-managed" else claw.expand(value)
