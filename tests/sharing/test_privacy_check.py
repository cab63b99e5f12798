import pytest
from support import posix_only, run_quoth

from quoth.errors import InputError
from quoth.upkeep.privacy import check_text

KEY = "ghp_" + "Zq7x" * 9
FINDINGS = {
    "e-mail address": [
        "Ask ann.lee+x@mail.example.org.",
        "<josé@example.com>",
        "请联系ann@example.com获取",
        "mailto:a@b.io",
    ],
    "internal IP address": [
        "db at 10.0.0.5:5432",
        "http://192.168.1.20/",
        "172.31.0.1.",
        "地址100.64.0.9",
        "fd12:3456::1: up",
    ],
    "home path": [
        "/home/ann/x",
        "`/Users/ann`",
        r"C:\Users\Ann",
        r'"c:\\users\\ann"',
        "在/home/张三",
        "/mnt/c/Users/ann",
    ],
    "vendor key": [f"use {KEY}"],
    "password": ["password: hunter22"],
    "password in a URL": ["postgres://app:hunter22@db.example.com/x"],
    "<private> text": ["a <private>heron</private>"],
}
HARMLESS = [
    *("git@github.com:a/b.git", "react@18.2.0", "logo@2x.png", "@maya.lee said", "rotate the API key", ""),
    *("8.8.8.8", "127.0.0.1", "172.32.0.1", "v10.0.0.1", "1.10.0.0.1", "10.0.0.256", "fdab:cafe"),
    *("~/notes", "/home/<user>/x", "/home/$USER", "https://example.com/home/news", "src/Users/list.py"),
]


@pytest.mark.parametrize(("text", "kind"), [(text, kind) for kind, texts in FINDINGS.items() for text in texts])
def test_what_is_found(text, kind):
    report = check_text(f"Hello\n{text}")
    assert (report.text, report.ok) == (f"line 2: {kind}", False)


@pytest.mark.parametrize("text", HARMLESS)
def test_what_is_left_alone(text):
    assert check_text(text).text == "CLEAN"


def test_the_exit_status_tells_clean_from_found_from_misused(tmp_path):
    clean, found = run_quoth("privacy-check", "Hello"), run_quoth("privacy-check", "-", stdin=f"a\n{KEY}".encode())
    assert (clean.returncode, clean.stdout) == (0, "CLEAN\n")
    assert (found.returncode, found.stdout) == (1, "line 2: vendor key\n")
    assert run_quoth("privacy-check", "--file", str(tmp_path / "missing.md")).returncode == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_checked_in_any_encoding(cli, tmp_path, encoding):
    file = tmp_path / "draft.txt"
    file.write_bytes("Café\r\n\x0c\r\nann@example.com\r\n".encode(encoding))
    done = cli("privacy-check", "--file", file)
    assert (done.exit_code, done.output) == (1, f"{file}:3: e-mail address\n")


def test_a_folder_or_two_inputs_are_refused(cli, tmp_path):
    with pytest.raises(InputError, match="not a file"):
        cli("privacy-check", "--file", tmp_path)
    assert cli("privacy-check", "Hello", "--file", tmp_path).exit_code == 2


def test_the_workspace_is_checked_as_it_is_on_disk(cli, notes):
    notes.write("memory/a.md", "Hello <private>ann@example.com</private>\n")
    assert cli("privacy-check").output == "CLEAN\n"
    notes.write("MEMORY.md", f"# Memory\n{KEY}\n")
    notes.append("memory/a.md", "10.0.0.5\n")
    done = cli("privacy-check")
    assert (done.exit_code, done.output) == (1, "MEMORY.md:2: vendor key\nmemory/a.md:2: internal IP address\n")


@posix_only
def test_a_file_that_was_not_checked_is_not_clean(owner, notes):
    notes.write("memory/a\n.md", "Hello")
    report = owner.privacy_check()
    assert not report.ok and "was not checked" in report.text
