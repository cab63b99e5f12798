"""Secrets and `<private>` text are never stored, indexed or returned."""

import pytest
from support import fact, quoted, snapshot

from quoth import InputError
from quoth.service import Service

# Made up, and put together here so that no scanner takes them for real.
RANDOM = "Zq7Rk2Vx9Lm4" + "Tb8Wn3Yc6Hd1Jf5Gs0Pa"
PEM = "-----{} RSA PRIVATE " + "KEY-----"
SECRETS = {
    "vendor key": (f"sk-ant-api03-{RANDOM}", RANDOM),
    "GitHub token": (f"ghp_{RANDOM}", RANDOM),
    "AWS key": ("AKIA" + RANDOM[:16].upper(), RANDOM[:16].upper()),
    "two halves": (f"api_key: 8f3a9c1d7e5b4a60.{RANDOM}", RANDOM),
    "environment": (f'export STRIPE_SECRET="{RANDOM}"', RANDOM),
    "JSON": (f'{{"accessToken": "{RANDOM}"}}', RANDOM),
    "bold name": (f"**API key:** `{RANDOM}`", RANDOM),
    "query string": (f"https://example.com/feed?token={RANDOM}&page=2", RANDOM),
    "header": (f"Authorization: Bearer {RANDOM}", RANDOM),
    "URL": ("postgres://app:s3cr@tqzx@db.example.com/shop", "tqzx"),
    "password": ("password: hunter22", "hunter22"),
    "letters only": ("api_key: abcdefgh.ijklmnop", "ijklmnop"),
    "table": ("| Password | hunter22 |", "hunter22"),
    "table key": (f"| API key | `{RANDOM}` |", RANDOM),
    "curl": ("curl -u ann:hunter22 https://example.com", "hunter22"),
    "mysql": ("mysql -u root -phunter22 shop", "hunter22"),
    "spoken": ("my password for the router is Tr0ub4dor", "Tr0ub4dor"),
    "Chinese": ("数据库密码是 Tr0ub4dor", "Tr0ub4dor"),
    "PEM": (f"{PEM.format('BEGIN')}\n{RANDOM * 2}\n{RANDOM}==\n{PEM.format('END')}", RANDOM),
    "private": ("<private>blue heron</private>", "heron"),
    "private lines": ("<PRIVATE>\n## blue\nheron\n</Private>", "heron"),
    "nested private": ("<private>a <private>b</private> heron</private>", "heron"),
    "unclosed private": ("<private>blue heron", "heron"),
}
HARMLESS = [
    "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 on main",
    "Order 123e4567-e89b-12d3-a456-426614174000 shipped",
    "Remember to rotate the API key",
    "The password is in the vault",
    "password: kept in the vault",
    "api_key = os.environ['API_KEY']",
    "Set token: $GITHUB_TOKEN in CI",
    "max_tokens: 100000000",
    "primary_key: order_id2",
    "Renewed token: 2026-03-05T10:00",
    "| User | Password | Notes |",
    "mysql -u root -p shop",
    "Use sk-learn-compatible-estimators",
    "See https://example.com:8080/a@b",
    "Wrap such text in `<private>` tags",
]


def everything_said(memory, path):
    reads = [memory.recall, memory.recall_quick, memory.recall_deep, memory.search]
    replies = [*(read("deploy") for read in reads), memory.get(path), memory.overview(), memory.entries()]
    assert "deploy" in replies[0].text
    return repr(replies) + Service().file_text(path) + Service().memory_index()


def assert_absent(secret, text, folder):
    assert secret.lower() not in text.lower()
    for name, data in snapshot(folder).items():
        assert secret.lower().encode() not in data.lower(), name


@pytest.mark.parametrize(("text", "secret"), SECRETS.values(), ids=SECRETS)
def test_a_secret_is_never_stored(memory, tmp_path, caplog, text, secret):
    told = f"We deploy with {text}"
    stored = fact(memory, told, reason=told, key=text, area=text, project=text)
    logged = memory.log(told, title=told)
    assert "[redacted]" in stored.text
    assert "[redacted]" in logged.text
    memory.index()
    said = everything_said(memory, logged.path) + repr(
        [stored, memory.recall(told), memory.forget(stored.id, reason=told)]
    )
    assert_absent(secret, said + caplog.text, tmp_path)


@pytest.mark.parametrize(("text", "secret"), SECRETS.values(), ids=SECRETS)
def test_a_secret_typed_by_hand_is_masked_on_every_read(memory, notes, tmp_path, text, secret):
    notes.write("memory/2026-03-05.md", f"## We deploy with {text}\nWe deploy with {text}\n")
    notes.write("memory/topic.md", f"---\ndescription: deploy {text}\n---\nWe deploy\n")
    notes.write("MEMORY.md", f"## FACT-2026-03-05-01\nWe deploy with {text}\n")
    notes.write("deploy.sh", f"deploy {text}\n")
    before = snapshot(notes.root)
    memory.index()
    said = everything_said(memory, "memory/2026-03-05.md") + memory.get("deploy.sh").text
    assert_absent(secret, said, tmp_path / "cache")
    assert memory.recall(secret).blocks == ()
    assert snapshot(notes.root) == before


def test_masking_keeps_line_numbers(memory, notes):
    notes.write("memory/a.md", f"{SECRETS['PEM'][0]}\n<private>\n\n</private>\nThe otter came\n")
    assert "\n8: The otter came" in memory.recall("otter").text


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_resembles_a_secret_is_untouched(memory, text):
    receipt = memory.log(text)
    assert quoted(memory.get(receipt.path, from_line=receipt.line + 1)) == [text]


def test_a_refusal_does_not_repeat_a_secret(memory):
    key = SECRETS["vendor key"][0]
    for refused in (
        lambda key: memory.get(id=key),
        memory.get,
        memory.forget,
        lambda key: fact(memory, "x", replaces=key),
    ):
        with pytest.raises(InputError) as refusal:
            refused(key)
        assert RANDOM not in str(refusal.value)
