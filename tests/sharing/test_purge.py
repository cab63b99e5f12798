import unicodedata

import pytest
from mcp import Client
from support import current, fact, posix_only, quoted, snapshot

from quoth.errors import InputError
from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer

LOG = "memory/2026-03-05.md"
SECRET = "zebrafish"  # no rule knows it, so it reaches the index
KEY = "sk-" + "Zq7x" * 8
pytestmark = pytest.mark.usefixtures("clock")


def purge(owner, target, *, apply=True):
    return owner.purge(target, is_text=False, apply=apply).text


def holders(folder, text=SECRET):
    files = (file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes())
    return sorted(file.relative_to(folder).as_posix() for file in files)


def spread(owner, shared):
    """Make every kind of copy that Quoth makes."""
    owner.consolidate(dry_run=False)
    fact(owner, "An old value", key="spare")
    fact(owner, "A new value", key="spare")
    owner.tidy(apply=True)
    owner.sync_shared(dry_run=False)
    owner.index()
    shared.index()


@pytest.mark.parametrize("kind", ["text", "lines", "entry"])
def test_nothing_is_left_in_notes_copies_backups_or_the_cache(notes, owner, shared, tmp_path, kind):
    line = f"- Decided: the door opens to {SECRET}\n" * (kind != "entry")
    notes.write(LOG, f"## Door [public]\n- The door is blue\n{line}")
    entry = fact(owner, f"The word is {SECRET}" if kind != "lines" else "Hello", visibility="public")
    spread(owner, shared)
    copies = " ".join(holders(tmp_path))
    assert all(part in copies for part in ("cache/", ".quoth/backups/", "synced-public.md"))
    target = {"text": SECRET, "lines": f"{LOG}:3", "entry": entry.id}[kind]

    before = snapshot(tmp_path), holders(tmp_path)
    preview = purge(owner, target, apply=False)
    assert "Repeat with --apply" in preview and "Git history" in preview
    assert (snapshot(tmp_path), holders(tmp_path)) == before

    done = purge(owner, target)
    assert "Git history" in done and SECRET not in done
    assert holders(tmp_path) == []
    for memory in (owner, shared):
        assert memory.recall(SECRET).outcome == "none"
        assert "- The door is blue" in quoted(memory.recall("blue door"))
    assert "The door is blue" in notes.read("memory/shared/synced-public.md")
    assert "A new value" in current(owner)
    owner.consolidate(dry_run=False)
    owner.sync_shared(dry_run=False)
    assert holders(tmp_path) == []


def test_a_preview_prints_no_secret(cli, notes):
    notes.write(LOG, f"- The key is {KEY}\n- <private>heron</private> {SECRET}\n")
    notes.write("MEMORY.md", f"## FACT-2026-01-01-01\nFact: Use {KEY}\n")
    shown = [cli("purge", target).output for target in (KEY, f"{LOG}:1-2", "FACT-2026-01-01-01")]
    assert all("Would remove" in text and KEY not in text and "heron" not in text for text in shown)
    assert SECRET not in cli("purge", SECRET).output
    cli("purge", "-", "--apply", stdin=f"{KEY}\n")
    assert holders(notes.root, KEY) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "gbk"])
@pytest.mark.parametrize(("target", "left"), [("word", "Code [redacted]\r\n"), (f"{LOG}:1", "")])
def test_every_other_byte_stays_in_any_encoding(notes, owner, encoding, target, left):
    word = "蓝色苍鹭口" if encoding == "gbk" else "héron bleu"
    rest = "周五下午讨论" if encoding == "gbk" else "Café at noon"
    file = notes.write(LOG, f"Code {word}\r\n{rest}".encode(encoding))
    purge(owner, word if target == "word" else target)
    assert file.read_bytes() == (left + rest).encode(encoding)


def test_a_decomposed_spelling_and_a_powershell_tail_are_found(notes, owner):
    head = "Some notes in UTF-8\n" * 10
    notes.write(
        LOG, unicodedata.normalize("NFD", f"{head}héron bleu\n").encode() + "héron bleu\r\n".encode("utf-16-le")
    )
    purge(owner, "héron bleu")
    assert owner.file_text(LOG) == f"{head}[redacted]\n[redacted]\n"


def test_a_key_of_several_lines_goes_whole(notes, owner):
    pem = f"-----BEGIN PRIVATE KEY-----\n{'MIIEvQ' * 10}\n{'Zq7xAb' * 5}==\n-----END PRIVATE KEY-----"
    notes.write(LOG, f"Before\n{pem}\nAfter\n")
    purge(owner, pem)
    assert notes.read(LOG) == "Before\n" + "[redacted]\n" * 4 + "After\n"


@pytest.mark.parametrize("link", ["key", "replaces"])
@pytest.mark.parametrize(("doomed", "left"), [((0,), ["gas"]), ((1,), ["gas"]), ((2,), []), ((2, 1), []), ((1, 2), [])])
def test_purging_an_entry_brings_no_old_value_back(notes, owner, link, doomed, left):
    ids, fuels = [], ("wood", "coal", "gas")
    for fuel in fuels:
        ids.append(fact(owner, fuel, **{link: "fuel" if link == "key" else "".join(ids[-1:])}).id)
    for index in doomed:
        purge(owner, ids[index])
        assert holders(notes.root, fuels[index]) == []
    assert current(owner) == left
    assert fact(owner, "Something else").created and current(owner) == ["Something else", *left]


def test_a_line_that_a_purged_entry_replaced_stays_void(notes, owner):
    notes.write(LOG, "- The kiln burns wood\n")
    purge(owner, fact(owner, f"The kiln burns {SECRET}", replaces=f"{LOG}:1").id)
    assert owner.recall("kiln").outcome == "none"


def test_a_forgotten_line_stays_forgotten_when_a_word_of_it_is_purged(notes, owner):
    notes.write(LOG, f"- The kiln opens to {SECRET}\n")
    owner.forget(f"{LOG}:1")
    purge(owner, SECRET)
    assert owner.recall("kiln").outcome == "none"


@pytest.mark.parametrize("kind", ["lines", "entry"])
def test_the_reason_for_forgetting_goes_too(notes, owner, kind):
    notes.write(LOG, f"- {SECRET * (kind == 'lines')} door\n- Another slip\n")
    target = f"{LOG}:1" if kind == "lines" else fact(owner, SECRET).id
    owner.forget(target, reason=f"{SECRET} was a secret")
    owner.forget(f"{LOG}:2")
    purge(owner, target)
    assert holders(notes.root) == []
    assert "Another slip" not in owner.recall("slip").text


def test_a_purged_heading_and_a_hand_typed_entry_leave_the_synced_copy(notes, owner):
    notes.write(LOG, f"## Project {SECRET} [public]\n- Hello\n## Kiln [public]\n- Booked\n")
    notes.write("MEMORY.md", f"## FACT-2026-01-01-01\nvisibility: public\n**Fact:** {SECRET}\n")
    owner.sync_shared(dry_run=False)
    purge(owner, f"{LOG}:1")
    purge(owner, "FACT-2026-01-01-01")
    assert holders(notes.root) == []
    assert "Booked" in notes.read("memory/shared/synced-public.md")


@pytest.mark.parametrize(
    ("text", "target", "harm"),
    [
        ("## A [public]\na\n## B\nb\n", f"{LOG}:3", "under a public heading"),
        ("## A [public]\na\n## Bravo\nb\n", "## Bravo", "under a public heading"),
        ("# A [public]\n## B [private]\nb\n", "private", "under a public heading"),
        ("<private>\nheron\n</private>\n", f"{LOG}:1", "uncover"),
        ("<private>heron</private>\n", "private", "uncover"),
        (f"Use {KEY}\n", KEY[:10], "uncover"),
        ("Hello\n", f"{LOG}:1-2", "has lines 1 to 1"),
        ("Hello\n", "Hel", "at least 4"),
        ("Hello\n", "FACT-2026-01-01-09", "no entry has"),
        ("Hello\n", "MEMORY.md:4", "Purge it by its ID"),
        ("Hello\n", "replaces", "structure"),
        ("Hello\n", "Acme", "which entries are current"),
        ("Hello\n", "app.py:1", "no memory file"),
        ("Hello\n", "../outside.md:1", "outside the workspace"),
    ],
)
def test_a_purge_that_would_do_harm_is_refused(notes, owner, text, target, harm):
    notes.write(LOG, text)
    notes.write("app.py", "x = 1\n")
    entries = ["key: Acme\nFact: a", "key: acme\nFact: b", "Fact: c", "replaces: FACT-2026-01-01-03\nFact: d"]
    notes.write("MEMORY.md", "".join(f"## FACT-2026-01-01-0{n}\n{body}\n" for n, body in enumerate(entries, 1)))
    before = snapshot(notes.root)
    with pytest.raises(InputError, match=harm):
        purge(owner, target)
    assert snapshot(notes.root) == before


def test_what_stays_is_named(notes, owner):
    notes.write("app.py", f"WORD = '{SECRET}'\n")
    notes.write(f"memory/{SECRET}.md", "Hello\n")
    notes.write(LOG, "- We said: The kiln is booked for Friday\n")
    report = purge(owner, SECRET)
    assert "app.py holds it too" in report and "The name of memory/[redacted].md" in report
    assert SECRET in notes.read("app.py")
    assert f"{LOG}:1 says the same" in purge(owner, fact(owner, "The kiln is booked for Friday.").id)


@posix_only
def test_a_linked_note_keeps_its_link_and_its_permissions(notes, owner):
    file = notes.write(LOG, f"{SECRET}\n")
    file.chmod(0o600)
    (notes.root / "memory/latest.md").symlink_to(file)
    purge(owner, SECRET)
    assert (notes.read("memory/latest.md"), file.stat().st_mode & 0o777) == ("[redacted]\n", 0o600)
    assert (notes.root / "memory/latest.md").is_symlink()


@posix_only
def test_a_file_that_was_not_searched_is_a_failure(notes, owner):
    notes.write("memory/a\n.md", SECRET)
    report = owner.purge(SECRET, is_text=True, apply=True)
    assert not report.ok and "was not searched" in report.text


@posix_only  # Windows cannot delete an index that a server has open, and `purge` says so
@pytest.mark.anyio
async def test_a_running_server_forgets_it_and_goes_on(notes, owner, tmp_path):
    notes.write(LOG, f"- The door opens to {SECRET}\n")
    owner.index()
    async with Client(QuothServer(Host())) as client:

        async def recall():
            return (await client.call_tool("recall", {"query": "door"})).content[0].text

        assert SECRET in await recall()
        purge(owner, SECRET)
        assert (await recall()).endswith("1: - The door opens to [redacted]")
    assert holders(tmp_path) == []
