"""Which model is chosen, and where its key may go. Resolution opens no connection."""

import json
import time

import pytest

from quoth import Memory, SettingsError, settings
from quoth.llm import wires
from quoth.llm.providers import PROVIDERS
from quoth.llm.resolution import resolve


@pytest.fixture
def choose(notes, monkeypatch):
    def chosen(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return resolve(settings.load())

    return chosen


@pytest.fixture
def openclaw(home, notes):
    """Writes files of an OpenClaw whose workspace is the test's."""

    def write(model="lab/org/small-1", providers=None, files=None, **defaults):
        agents = {"defaults": {"workspace": str(notes.root), "model": model, **defaults}}
        config = json.dumps({"agents": agents, "models": {"providers": providers or {}}})
        for name, text in {"openclaw.json": f"// JSON5\n{config[:-1]},}}", **(files or {})}.items():
            (home / ".openclaw" / name).parent.mkdir(parents=True, exist_ok=True)
            (home / ".openclaw" / name).write_text(text if isinstance(text, str) else json.dumps(text))

    return write


def lab(**more):
    return {"lab": {"baseUrl": "http://lab.invalid/v1", "api": "openai-completions", "apiKey": "lab-key", **more}}


def test_an_exported_key_sends_nothing_until_asked(choose):
    assert choose(OPENAI_API_KEY="k").main is None
    assert choose(QUOTH_LLM="auto").main.name == "openai/gpt-6.2-sol"
    assert choose(QUOTH_LLM="off").main is None


def test_a_github_token_is_never_taken_for_copilots(choose):
    choice = choose(QUOTH_LLM="auto", GITHUB_TOKEN="k")
    assert (choice.main, choice.is_broken) == (None, False)


@pytest.mark.parametrize("provider", [p for p in PROVIDERS if p.key_variables], ids=lambda p: p.name)
def test_each_hosted_provider_is_found_by_its_key_and_gets_a_worker(choose, provider):
    choice = choose(QUOTH_LLM="auto", **{provider.key_variables.split()[0]: "the-key"})
    assert (choice.main.id, choice.worker.id) == (provider.main, provider.worker)
    assert wires.url(choice.main).startswith(provider.base_url + "/")
    assert "the-key" in "".join(wires.headers(choice.main).values())
    assert "the-key" not in repr(choice) + choice.describe()


def test_a_model_is_split_at_its_first_slash(choose):
    choice = choose(QUOTH_LLM="openrouter/meta/big", QUOTH_WORKER_LLM="openrouter/meta/small", OPENROUTER_API_KEY="k")
    assert (choice.main.id, choice.worker.id) == ("meta/big", "meta/small")


def test_a_worker_at_another_provider_never_gets_the_main_key(choose):
    choice = choose(QUOTH_LLM="openai/big", QUOTH_LLM_API_KEY="main", QUOTH_WORKER_LLM="groq/small")
    assert choice.worker is choice.main
    assert choose(GROQ_API_KEY="own").worker.key == "own"
    assert choose(QUOTH_LLM_BASE_URL="http://gateway.invalid").worker.host == "gateway.invalid"


@pytest.mark.parametrize(
    ("environment", "url"),
    [
        ({"QUOTH_LLM": "ollama/m"}, "http://localhost:11434/api/chat"),
        ({"QUOTH_LLM": "ollama/m", "OLLAMA_HOST": "box.invalid"}, "http://box.invalid:11434/api/chat"),
        ({"QUOTH_LLM": "ollama/m", "QUOTH_LLM_BASE_URL": "http://box.invalid/v1/"}, "http://box.invalid/api/chat"),
        ({"QUOTH_LLM": "m", "QUOTH_LLM_BASE_URL": "http://box.invalid/v1"}, "http://box.invalid/v1/chat/completions"),
        ({"QUOTH_LLM": "anthropic", "ANTHROPIC_BASE_URL": "http://box.invalid"}, "http://box.invalid/v1/messages"),
        ({"QUOTH_LLM": "copilot/gpt-6-luna", "COPILOT_GITHUB_TOKEN": "k"}, "https://api.githubcopilot.com/responses"),
    ],
)
def test_addresses(choose, environment, url):
    assert wires.url(choose(**environment).main) == url


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"QUOTH_LLM": "anthropic/big"}, "ANTHROPIC_API_KEY"),
        ({"QUOTH_LLM": "nobody/big"}, "QUOTH_LLM_BASE_URL"),
        ({"QUOTH_LLM": "ollama"}, "ollama/MODEL"),
        ({"QUOTH_LLM": "x/big", "QUOTH_LLM_BASE_URL": "localhost:80"}, "base URL"),
        ({"QUOTH_LLM": "openai/big", "OPENAI_API_KEY": "he\nron"}, "copy it again"),
    ],
)
def test_a_model_that_was_asked_for_and_cannot_be_used_makes_recall_partial(choose, notes, environment, cause):
    notes.write("memory/kiln.md", "The kiln is booked.\n")
    choose(**environment)
    text = Memory().recall("kiln").text
    assert text.startswith("Partial:")
    assert cause in text
    assert "1: The kiln is booked." in text


def test_a_bound_must_be_a_number(choose):
    with pytest.raises(SettingsError, match="QUOTH_LLM_DEADLINE"):
        choose(QUOTH_LLM_DEADLINE="soon")


def test_openclaws_model_is_the_default_only_in_its_own_workspace(choose, openclaw, tmp_path):
    openclaw({"primary": "lab/org/small-1"}, lab(), utilityModel="tiny", models={"lab/tiny-1": {"alias": "tiny"}})
    choice = choose()
    assert (choice.main.id, choice.main.key, choice.worker.id) == ("org/small-1", "lab-key", "tiny-1")
    assert "lab/org/small-1 at lab.invalid" in Memory().overview().text
    assert choose(QUOTH_WORKSPACE=str(tmp_path)).main is None
    assert choose(QUOTH_LLM="auto").main.host == "lab.invalid"


@pytest.mark.parametrize("reference", ["${LAB_KEY}", "$LAB_KEY", "LAB_KEY", {"source": "env", "id": "LAB_KEY"}])
def test_a_key_may_refer_to_openclaws_env_file(choose, openclaw, reference):
    openclaw(providers=lab(apiKey=reference), files={".env": 'export LAB_KEY="from-file"\r\n'})
    assert choose().main.key == "from-file"
    assert choose(LAB_KEY="from-process").main.key == "from-process"


def test_providers_may_stand_in_an_included_file(choose, openclaw):
    openclaw(
        providers={"$include": "more/providers.json5"}, files={"more/providers.json5": lab(api="anthropic-messages")}
    )
    assert wires.url(choose().main) == "http://lab.invalid/v1/messages"


@pytest.mark.parametrize(
    "change",
    [
        {"apiKey": {"source": "exec", "id": "x"}},
        {"apiKey": "secretref-managed"},
        {"baseUrl": "${UNSET}"},
        {"api": "bedrock"},
    ],
)
def test_an_unusable_openclaw_provider_is_explained_and_never_swapped_for_the_vendor(choose, openclaw, change):
    openclaw("openai/big", {"openai": lab(**change)["lab"]})
    choice = choose(QUOTH_LLM="auto", OPENAI_API_KEY="vendor-key")
    assert choice.main is None
    assert "OpenClaw" in choice.describe()


def test_a_base_url_in_openclaws_config_wins_over_the_vendors(choose, openclaw):
    openclaw("openai/big", {"openai": lab()["lab"]})
    choice = choose(QUOTH_LLM="openai/other", OPENAI_API_KEY="vendor-key")
    assert {(model.host, model.key) for model in (choice.main, choice.worker)} == {("lab.invalid", "lab-key")}


def test_openclaws_key_and_headers_stay_with_their_own_host(choose, openclaw):
    openclaw(providers=lab(headers={"X-Team": "secret-team"}))
    assert choose().main.headers == {"X-Team": "secret-team"}
    assert wires.headers(choose(QUOTH_LLM_BASE_URL="http://other.invalid/v1").main) == {}


def test_the_generated_models_file_fills_in_but_never_overrules(choose, openclaw):
    generated = {"agents/main/agent/models.json": {"providers": lab(apiKey="old-key")}}
    openclaw(files=generated)
    assert (choose().main.host, choose().main.key) == ("lab.invalid", "old-key")
    openclaw(providers={"lab": {"baseUrl": "http://new.invalid/v1"}})
    assert (choose().main.host, choose().main.key) == ("new.invalid", "")


@pytest.mark.parametrize(
    ("endpoint", "seconds_left", "host"),
    [
        ("proxy.individual.githubcopilot.com", 900, "api.individual.githubcopilot.com"),
        ("proxy.elsewhere.invalid", 900, "api.githubcopilot.com"),
        ("proxy.individual.githubcopilot.com", -5, None),
    ],
)
def test_the_cached_copilot_token_is_used_while_it_lasts(choose, openclaw, endpoint, seconds_left, host):
    cached = {"token": f"tid=1;proxy-ep={endpoint};x=y", "expiresAt": (time.time() + seconds_left) * 1000}
    openclaw("github-copilot/claude-sonnet-5.5", files={"credentials/github-copilot.token.json": cached})
    main = choose().main
    assert (main and main.host) == host
