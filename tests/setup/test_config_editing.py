"""Changing one member of a config, and no other byte."""

import codecs
import json
import stat
import sys
import tomllib

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth import StorageError
from quoth.interfaces.setup import documents, files, json_text
from quoth.interfaces.setup.documents import Syntax
from quoth.interfaces.setup.files import Change

KEYS = ("servers", "quoth")
ENTRY = {"command": "C:\\Users\\Zoë\\quoth.exe", "args": ["serve"], "env": {"A": "1"}}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="modes and links differ on Windows")


def edit(path, syntax, member):
    change = documents.read(path, syntax).change(KEYS, member, "")
    files.apply([change])
    return path.read_bytes()


def is_within(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part)


@pytest.mark.parametrize(
    "text",
    [
        "{servers: {}}",
        "{servers: {a: 1}}",
        "{ servers: { a: 1, } }",
        "{\n  servers: {\n    a: 1 // no comma, and a } in a comment\n  }\n}\n",
        "{\n  servers: {\n    a: 1, /* quoth: {} */\n    // last\n  },\n}\n",
        "{\n  servers: {\n    // none yet\n  },\n}\n",
        "// top\n{'servers': {url: 'http://x/*y*/', \"q\\\"}\": 'it\\'s', n: [NaN, 0x1F, +.5]}} // end",
        '{"servers": {"ignored": 1}, "serv\\u0065rs": {"a": 1}}',
        "{\r\n  servers: {\n    a: 1\n  }\r\n}",
    ],
)
def test_json5_keeps_every_byte(tmp_path, text):
    path = tmp_path / "config.json"
    path.write_bytes(text.encode())
    after = edit(path, Syntax.JSON5, ENTRY).decode()
    assert json5.loads(after)["servers"]["quoth"] == ENTRY
    assert is_within(text, after)
    assert edit(path, Syntax.JSON5, None).decode() == text


def test_comments_inside_our_entry_and_beside_it_stay(tmp_path):
    path = tmp_path / "config.json"
    path.write_bytes(b"{servers: {\n  // memory\n  quoth: {\n    command: 'old', // why\n  }, // ours\n  b: 2\n}}")
    assert b'command: "new", // why' in edit(path, Syntax.JSON5, {"command": "new"})
    assert edit(path, Syntax.JSON5, None) == b"{servers: {\n  // memory\n  // ours\n  b: 2\n}}"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text('a"\\/*{}[],:\né', max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from('ab"é'), inner, max_size=3),
)
OBJECTS = st.dictionaries(st.sampled_from("ab"), VALUES)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 2, "\t"]))
def test_any_json_can_be_rewritten_into_any_other(old, new, indent):
    text = json_text.rewrite(json.dumps(old, indent=indent, ensure_ascii=False), old, new)
    assert json_text.is_same(json.loads(text), new)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a = 1  # no final newline",
        "[servers]\n",
        "servers = {a = {command = 'a'}}  # inline\n",
        "servers.a.command = 'a'  # dotted\n",
        "[servers.a]\nx = 1\n\n# about b\n[b]\ntext = '''\n[servers.quoth]\n'''\n\n[servers.c]\nx = 2\n",
        "[servers.quoth]\ncommand = 'old'\n\n[servers.quoth.env]\nB = '2'\n\n# about b\n[b]\nx = 1\n",
        "[servers.quoth]\ncommand = 'old'\n\n# about b\n[b]\nx = 1\n\n[servers.quoth.env]\nB = '2'\n",
    ],
)
def test_toml_keeps_its_values_and_comments(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_bytes(text.encode())
    others = {key: value for key, value in tomllib.loads(text).get("servers", {}).items() if key != "quoth"}
    for member in (ENTRY, None):
        after = edit(path, Syntax.TOML, member).decode()
        assert tomllib.loads(after).get("servers", {}) == others | ({"quoth": member} if member else {})
        assert all(line[line.index("#") :] in after for line in text.split("\n") if "#" in line)


@pytest.mark.parametrize(
    ("syntax", "text"),
    [(Syntax.JSON, '{\n  "name": "Zoë",\n  "servers": {}\n}\n'), (Syntax.TOML, '# Zoë\nname = "a"\n')],
)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_a_file_stays_as_windows_saved_it(tmp_path, syntax, text, mark, encoding):
    path, before = tmp_path / "config", mark + text.replace("\n", "\r\n").encode(encoding)
    path.write_bytes(before)
    after = edit(path, syntax, {"command": "x"})
    assert after.startswith(mark)
    decoded = after.decode(encoding)
    assert "Zoë" in decoded
    assert "quoth" in decoded
    assert decoded.count("\n") == decoded.count("\r\n")
    assert edit(path, syntax, None) == before


@posix_only
def test_links_and_modes_stay_and_a_backup_is_private(tmp_path):
    (tmp_path / "dotfiles").mkdir()
    target, link = tmp_path / "dotfiles" / "config.json", tmp_path / "config.json"
    target.write_text("{}")
    target.chmod(0o640)
    link.symlink_to(target)
    added = edit(link, Syntax.JSON, ENTRY)
    edit(link, Syntax.JSON, None)
    assert link.is_symlink()
    assert list(target.parent.iterdir()) == [target]
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    backups = sorted(tmp_path.glob("*.bak"))
    assert [backup.read_bytes() for backup in backups] == [b"{}", added]
    assert {stat.S_IMODE(backup.stat().st_mode) for backup in backups} == {0o600}


def test_a_file_that_changed_meanwhile_is_left_alone_and_the_others_are_put_back(tmp_path):
    new, old, busy = tmp_path / "new", tmp_path / "old", tmp_path / "busy"
    old.write_bytes(b"1")
    busy.write_bytes(b"saved by the client")
    with pytest.raises(StorageError, match="edited just now"):
        files.apply([Change(new, None, b"2", ""), Change(old, b"1", b"2", ""), Change(busy, b"1", b"2", "")])
    assert (new.exists(), old.read_bytes(), busy.read_bytes()) == (False, b"1", b"saved by the client")
