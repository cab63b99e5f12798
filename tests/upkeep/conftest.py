import pytest


@pytest.fixture
def shop(tmp_path):
    """A folder inside a git repository called `shop`."""
    (tmp_path / "shop/.git").mkdir(parents=True)
    (tmp_path / "shop/src").mkdir()
    return tmp_path / "shop/src"
