"""The loop against a real model. Start Ollama on loopback, then: QUOTH_TEST_OLLAMA=MODEL pytest -m opt_in"""

import os

import pytest

from quoth import Memory

MODEL = os.environ.get("QUOTH_TEST_OLLAMA")
URL = os.environ.get("QUOTH_TEST_OLLAMA_URL", "http://127.0.0.1:11434")
pytestmark = [pytest.mark.opt_in, pytest.mark.skipif(not MODEL, reason="QUOTH_TEST_OLLAMA names no model")]


# Ollama also serves the other three wire formats.
@pytest.mark.parametrize(
    ("provider", "path"), [("ollama", ""), ("local", "/v1"), ("anthropic", ""), ("perplexity", "/v1")]
)
def test_a_real_model_is_heard_and_cannot_misquote(notes, provider, path):
    notes.write("memory/2026-03-05.md", "- Glaze is cobalt.\n- The kiln is booked for Friday.\n")
    name = f"{provider}/{MODEL}"
    memory = Memory(llm=name, worker_llm=name, llm_base_url=URL + path, llm_deadline="900")
    reply = memory.recall("When is the kiln booked?")
    print(reply.text, *reply.trace, sep="\n")
    assert "2: - The kiln is booked for Friday." in reply.text
    assert f"Read by {name}" in reply.text
    assert all("(memory/2026-03-05.md:" in claim for claim in reply.answer.splitlines())
    if provider in ("ollama", "local"):  # where Ollama enforces the schema, even a tiny model reaches synthesis
        assert any("claims cite the quotes" in line for line in reply.trace)
