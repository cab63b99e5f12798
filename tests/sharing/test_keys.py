import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from support import posix_only

from quoth.errors import InputError, SettingsError
from quoth.interfaces import guard, keys
from quoth.settings import config_folder


def test_a_key_is_printed_once_and_only_its_hash_is_kept(cli, notes, tmp_path):
    token = cli("key", "create", "--workspace", notes.root, "--access", "owner", "--expires", "90d").stdout.strip()
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    key = keys.find(token)
    assert (key.workspace, key.access) == (str(notes.root), "owner")
    assert datetime.fromisoformat(key.expires) - datetime.fromisoformat(key.created) == timedelta(days=90)
    assert hashlib.sha256(token.encode()).hexdigest() in (config_folder() / "keys.json").read_text()
    assert not any(token.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    listed = cli("key", "list").output
    assert key.id in listed and str(notes.root) in listed and token not in listed
    assert cli("key", "revoke", key.id).output == f"Revoked {key.id}.\n"
    assert (keys.find(token), cli("key", "list").output) == (None, "No keys.\n")
    with pytest.raises(InputError, match="no such key"):
        cli("key", "revoke", key.id)


def test_a_key_is_shared_unless_asked_otherwise_and_is_masked_in_notes(cli, owner):
    created = json.loads(cli("key", "create", "--expires", "never", "--json").stdout)
    assert (created["access"], created["expires"]) == ("shared", "")
    assert "left out" in owner.log(f"Gave Maya {created['key']}").text


@posix_only
def test_only_their_owner_can_read_the_hashes(notes):
    keys.create(notes.root, "owner", "1d")
    assert (config_folder() / "keys.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "flags", [("--expires", "90"), ("--expires", "0d"), ("--expires", "-1d"), ("--access", "root")]
)
def test_a_wrong_flag_makes_no_key(cli, notes, flags):
    with pytest.raises(InputError, match=flags[0][2:]):
        cli("key", "create", *flags)
    assert keys.listed() == []


def test_no_key_is_made_for_a_missing_folder_or_by_a_shared_caller(cli, notes, tmp_path, monkeypatch):
    with pytest.raises(SettingsError, match="quoth init"):
        cli("key", "create", "--workspace", tmp_path / "typo")
    monkeypatch.setenv("QUOTH_ACCESS", "shared")
    with pytest.raises(InputError, match="shared caller"):
        cli("key", "create", "--access", "owner")


def test_workspaces_with_keys_may_not_lie_one_inside_the_other(notes):
    keys.create(notes.root, "owner", "1d")
    for nested in (notes.root / "agent", notes.root.parent):
        with pytest.raises(InputError, match="one inside the other"):
            keys.create(nested, "owner", "1d")


def test_keys_made_at_once_are_all_kept(notes):
    with ThreadPoolExecutor(4) as pool:
        tokens = list(pool.map(lambda _: keys.create(notes.root, "shared", "1d")[1], range(8)))
    assert all(map(keys.find, tokens))


@pytest.mark.parametrize("damage", [{"access": "root"}, {"expires": "soon"}, {"sha256": 1}, {"workspace": None}])
def test_a_damaged_record_admits_nobody(notes, damage):
    token = keys.create(notes.root, "shared", "1d")[1]
    file = config_folder() / "keys.json"
    file.write_text(json.dumps({"keys": [json.loads(file.read_text())["keys"][0] | damage]}))
    with pytest.raises(SettingsError, match="Repair it"):
        keys.find(token)


@pytest.mark.parametrize(
    ("bound", "host", "origin", "admitted"),
    [
        ("127.0.0.1", "192.0.2.7:3458", None, False),
        ("0.0.0.0", "192.0.2.7:3458", None, True),
        ("0.0.0.0", "192.0.2.7:3458", "http://192.0.2.7:3458", True),
        ("0.0.0.0", "192.0.2.7:3458", "http://192.0.2.8", False),
        ("0.0.0.0", "evil.example", "http://evil.example", False),
        ("::1", "[::1]:3458", "file://localhost", False),
    ],
)
def test_an_address_passes_as_host_only_beyond_loopback(bound, host, origin, admitted):
    assert guard.Addresses(bound, ()).admits(host, origin) is admitted


def test_a_url_is_no_host_name():
    with pytest.raises(InputError, match="bare name"):
        guard.Addresses("127.0.0.1", ["https://memory.example"])
