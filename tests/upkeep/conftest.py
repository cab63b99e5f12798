import pytest
from provider import KEY, MODELS, Provider


@pytest.fixture
def llm(notes, monkeypatch):
    provider = Provider()
    monkeypatch.setenv("QUOTH_LLM", MODELS["chat"])
    monkeypatch.setenv("QUOTH_LLM_BASE_URL", provider.url)
    monkeypatch.setenv("QUOTH_LLM_API_KEY", KEY)
    yield provider
    provider.close()


@pytest.fixture
def shop(tmp_path):
    """A folder inside a git repository called `shop`."""
    (tmp_path / "shop/.git").mkdir(parents=True)
    (tmp_path / "shop/src").mkdir()
    return tmp_path / "shop/src"
