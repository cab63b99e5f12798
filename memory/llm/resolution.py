"""Choosing the models: Quoth's own settings, then OpenClaw's configuration, then keys in the environment."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from .. import openclaw
from ..errors import SettingsError
from ..openclaw import OpenClaw
from ..settings import LlmSettings, Settings
from ..store.access import SHARED
from . import openclaw_models
from .model import Choice, Model, host_of
from .openclaw_models import Configured
from .providers import PROVIDERS, Provider, Wire, compatible, provider_named

_OLLAMA_PORT = 11434


def resolve(settings: Settings) -> Choice:
    """Reads files and never the network. Cheap enough for every call, which keeps a cached token fresh."""
    wanted = settings.llm.model
    is_named = wanted.lower() not in ("", "auto")
    if settings.access == SHARED or wanted.lower() == "off" or not (wanted or settings.openclaw_agent):
        return Choice()
    try:
        claw = _load_openclaw(settings.llm)
        agent = settings.openclaw_agent or next(iter(claw.workspaces()))
        reference, origin = (wanted, settings.llm.origin) if is_named else _automatic(claw, agent, bool(wanted))
        if not reference:
            return Choice(origin=origin)
        main = _model(reference, settings.llm, claw, agent)
        theirs = (
            ""
            if is_named or origin.endswith(("_KEY", "_TOKEN"))
            else openclaw_models.model_reference(claw, agent, "utilityModel")
        )
        return Choice(main, _worker(settings.llm.worker or theirs, main, settings.llm, claw, agent), origin)
    except SettingsError as error:
        return Choice(origin=str(error).rstrip("."), is_broken=is_named)


def _load_openclaw(llm: LlmSettings) -> OpenClaw:
    """An unreadable config may hold a private address, so only an address of our own can do without it."""
    if llm.base_url:
        with suppress(SettingsError):
            return openclaw.load(os.environ)
        return openclaw.load({**os.environ, "OPENCLAW_CONFIG_PATH": os.devnull})
    return openclaw.load(os.environ)


def _automatic(claw: OpenClaw, agent: str, may_guess: bool) -> tuple[str, str]:
    if reference := openclaw_models.model_reference(claw, agent, "model"):
        return reference, f"OpenClaw's {claw.config_path.name}"
    for provider in PROVIDERS if may_guess else ():
        if variable := next((name for name in provider.key_variables.split() if os.environ.get(name, "").strip()), ""):
            return provider.name, variable
    return "", "no provider's key is in the environment" if may_guess else "OpenClaw's config names no model"


def _model(reference: str, llm: LlmSettings, claw: OpenClaw, agent: str) -> Model:
    name, _, model_id = reference.partition("/")
    provider = provider_named(name) or compatible(name)
    if not model_id and not provider.base_url and llm.base_url:  # only a model's name, for a compatible server
        provider, model_id = compatible("custom"), name
    theirs = _their_settings(llm, claw, agent, name, model_id, provider)
    base_url = llm.base_url or theirs.base_url or _url_from_environment(provider, claw) or provider.base_url
    if not base_url:
        names = ", ".join(provider.name for provider in PROVIDERS)
        raise SettingsError(f"the provider `{name}` is unknown; set QUOTH_LLM_BASE_URL, or use one of {names}")
    _check_url(base_url)
    if not (model_id := model_id or provider.main):
        raise SettingsError(f"name a model, as in QUOTH_LLM={name}/MODEL")
    # What OpenClaw holds for one host is never sent to another.
    if host_of(base_url) != host_of(theirs.base_url or _url_from_environment(provider, claw) or provider.base_url):
        theirs = Configured()
    key, headers = _credentials(llm, claw, provider, theirs, base_url)
    return Model(provider, model_id, theirs.wire or _wire(provider, model_id), base_url.rstrip("/"), key, headers)


def _their_settings(
    llm: LlmSettings, claw: OpenClaw, agent: str, name: str, model_id: str, provider: Provider
) -> Configured:
    try:
        theirs = openclaw_models.configured(claw, agent, name, model_id)
    except SettingsError:
        if not llm.base_url:
            raise
        return Configured()
    has_key = llm.api_key or theirs.key or any(name in claw.variables for name in provider.key_variables.split())
    if provider.name == "copilot" and not has_key and (cached := openclaw_models.cached_copilot(claw)):
        return replace(cached, base_url=theirs.base_url or cached.base_url)
    return theirs


def _credentials(
    llm: LlmSettings, claw: OpenClaw, provider: Provider, theirs: Configured, base_url: str
) -> tuple[str, dict[str, str]]:
    names = ["OLLAMA_API_KEY"] if host_of(base_url) == "ollama.com" else provider.key_variables.split()
    variables = os.environ if llm.base_url else claw.variables
    variable = "" if theirs.key_problem and theirs.base_url else next((n for n in names if variables.get(n)), "")
    key = (llm.api_key or theirs.key or variables.get(variable, "")).strip()
    is_hosted = bool(names) and host_of(base_url) == host_of(provider.base_url)
    if not key and (is_hosted or theirs.key_problem):
        remedy = f"set {names[0]} or QUOTH_LLM_API_KEY" if is_hosted else "set QUOTH_LLM_API_KEY"
        raise SettingsError(f"{theirs.key_problem or f'there is no key for {provider.name}'}; {remedy}")
    headers = dict(theirs.headers)
    if not all(text.isascii() and text.isprintable() for text in (key, *headers, *headers.values())):
        raise SettingsError(f"the key or a header for {provider.name} holds a character that none can; copy it again")
    if variable == "ANTHROPIC_AUTH_TOKEN" and not (llm.api_key or theirs.key):
        return "", headers | {"Authorization": f"Bearer {key}"}
    return key, headers


def _worker(reference: str, main: Model, llm: LlmSettings, claw: OpenClaw, agent: str) -> Model:
    name, slash, model_id = reference.partition("/")
    if not reference:
        model_id = main.provider.worker or main.id
    elif not slash:
        model_id = reference
    elif name.lower() != main.provider.name.lower() and provider_named(name) is not main.provider:
        if not llm.base_url:
            try:
                return _model(reference, replace(llm, api_key=""), claw, agent)
            except SettingsError:
                return main
        model_id = reference
    wire = _wire(main.provider, model_id) if main.provider.name == "copilot" else main.wire
    return replace(main, id=model_id, wire=wire)


def _wire(provider: Provider, model_id: str) -> Wire:
    only_responses = provider.name == "copilot" and re.match(r"gpt-(?:5\.[6-9]|[6-9])", model_id)
    return Wire.RESPONSES if only_responses else provider.wire


def _url_from_environment(provider: Provider, claw: OpenClaw) -> str:
    url = claw.variables.get(provider.url_variable, "").strip()
    if url and provider.wire is Wire.OLLAMA and "://" not in url:  # as Ollama itself reads it
        host = f"localhost{url}" if url.startswith(":") else url.replace("0.0.0.0", "localhost")
        return f"http://{host}" if re.search(r":\d+", host) else f"http://{host}:{_OLLAMA_PORT}"
    return url


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SettingsError("the LLM's base URL is not valid; write it like http://localhost:8080/v1")
