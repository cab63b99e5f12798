import pytest
from provider import KEY, MODELS, Provider


@pytest.fixture
def provider():
    started = Provider()
    yield started
    started.close()


@pytest.fixture
def llm(provider, notes, monkeypatch):
    monkeypatch.setenv("QUOTH_LLM", MODELS["chat"])
    monkeypatch.setenv("QUOTH_LLM_BASE_URL", provider.url)
    monkeypatch.setenv("QUOTH_LLM_API_KEY", KEY)
    notes.write(
        "memory/2026-03-05.md", "# 2026-03-05\n\n## Kiln\n- The kiln is booked for Friday.\n- Glaze is cobalt.\n"
    )
    notes.write("memory/2026-03-06.md", "# 2026-03-06\n\n## Van\n- The van needs new tyres.\n")
    provider.look_for("Friday", "It is on Friday.")
    return provider


@pytest.fixture(params=list(MODELS))
def each_wire(request, llm, monkeypatch):
    monkeypatch.setenv("QUOTH_LLM", MODELS[request.param])
    llm.wire = request.param
    return llm
