"""Search by meaning, with the real default model. `.ci/run` fetches it; without it these are skipped."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import mcp
import numpy as np
import pytest
from support import fact, paths, quoted, run_quoth

from quoth import Memory
from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer
from quoth.search import embedder
from quoth.search.vectors import VectorStore
from quoth.service import Service
from quoth.settings import DEFAULT_EMBEDDER

MODEL = embedder.locate(DEFAULT_EMBEDDER, Path(os.devnull))
needs_model = pytest.mark.skipif(not (MODEL or os.environ.get("QUOTH_TEST_MODEL")), reason="the model is not fetched")
CAR = "- The car would not start, so the mechanic replaced its battery."
PARAPHRASE = "What was wrong with my vehicle?"


@pytest.fixture
def model(notes, monkeypatch):
    monkeypatch.setenv("QUOTH_MODELS", "cached")
    monkeypatch.setenv("QUOTH_EMBEDDER", str(MODEL))
    notes.write("memory/2026-03-01.md", f"## Morning\n{CAR}\n")
    notes.write("memory/2026-03-02.md", "## Kitchen\n- Baked a lemon cake for the neighbours' party on Saturday.\n")
    notes.write("memory/2026-03-03.md", "## Work\n- Moved the invoices to Postgres and tuned the connection pool.\n")


def vector_file(tmp_path):
    (file,) = (tmp_path / "cache").glob("*/vectors-owner-*.db")
    return file


def embedded_passages(tmp_path):
    with closing(sqlite3.connect(vector_file(tmp_path))) as database:
        return database.execute("select max(id) from lines").fetchone()[0]


@needs_model
def test_a_question_in_other_words_finds_its_line_and_nothing_else(model):
    memory = Memory()
    assert memory.recall(PARAPHRASE).outcome == "none"
    assert "3 of 3 passages have vectors" in memory.index().text
    assert paths(memory.recall(PARAPHRASE)) == ["memory/2026-03-01.md"]
    assert memory.recall("Who won the chess tournament?").outcome in ("none", "weak")
    assert Memory(models="off").recall(PARAPHRASE).outcome == "none"


@needs_model
def test_a_line_with_no_vector_yet_is_found_by_its_words(model, notes):
    memory = Memory()
    memory.index()
    notes.write("memory/2026-03-04.md", "- The car insurance renews in June.\n")
    assert quoted(memory.recall("when does the car insurance renew"))[0] == "- The car insurance renews in June."


@needs_model
@pytest.mark.parametrize("name", ["3.12.4", "3.4.12", "ORD-20418", "ORD-20419", "maxRetryCount"])
def test_an_exact_name_still_comes_first(model, notes, name):
    for number, other in enumerate(["3.12.4", "3.4.12", "ORD-20418", "ORD-20419", "maxRetryCount", "maxRetryDelay"]):
        notes.write(f"memory/name{number}.md", f"- We settled on {other} after the review.\n")
    memory = Memory()
    memory.index()
    assert name in quoted(memory.recall(name))[0]


@needs_model
def test_only_new_content_is_embedded(model, notes, tmp_path):
    memory = Memory()
    memory.index()
    (notes.root / "memory/archive").mkdir()
    (notes.root / "memory/2026-03-01.md").rename(notes.root / "memory/archive/2026-03-01.md")
    notes.append("memory/2026-03-02.md", "\n## Evening\n- Watered the tomatoes.\n")
    memory.index()
    assert embedded_passages(tmp_path) == 4
    assert paths(memory.recall(PARAPHRASE)) == ["memory/archive/2026-03-01.md"]


@needs_model
def test_embedding_starts_with_the_newest_notes_and_resumes_where_it_stopped(model, notes, tmp_path):
    for day in range(1, 29):
        notes.write(f"memory/2020-02-{day:02}.md", f"- Swept yard number {day}.\n")

    def stop_after_one_step(stage, done, total):
        if stage == "Embedding" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Memory().index(progress=stop_after_one_step)
    assert embedded_passages(tmp_path) < 31
    assert CAR in quoted(Memory().recall(PARAPHRASE))
    Memory().index()
    assert embedded_passages(tmp_path) == 31


@needs_model
def test_an_english_model_leaves_a_chinese_question_to_keywords(model, notes):
    notes.write("memory/2026-03-05.md", "- 周五下午讨论了数据库迁移方案\n- 晚上去了超市\n")
    memory = Memory()
    memory.index()
    assert (
        memory.recall("Postgres 迁移方案是什么").blocks == Memory(models="off").recall("Postgres 迁移方案是什么").blocks
    )


@needs_model
@pytest.mark.parametrize(
    "damage", [lambda data: b"noise" * 2000, lambda data: data[: len(data) // 2], lambda data: b""]
)
def test_damaged_vectors_cost_nothing_but_time(model, tmp_path, damage):
    memory = Memory()
    memory.index()
    vector_file(tmp_path).write_bytes(damage(vector_file(tmp_path).read_bytes()))
    assert CAR in quoted(memory.recall("battery"))
    memory.index()
    assert CAR in quoted(memory.recall(PARAPHRASE))


@needs_model
def test_meaning_obeys_forgetting_access_and_purging(model, notes, tmp_path):
    owner = Service()
    fact(owner, "My bicycle has a flat tyre.", visibility="public")
    owner.index()
    guest = Memory(access="shared")
    guest.index()
    assert CAR not in guest.recall(PARAPHRASE).text
    assert "bicycle" in guest.recall("What is wrong with the bike?").text
    owner.forget("memory/2026-03-01.md:2")
    assert "battery" not in owner.recall(PARAPHRASE).text
    owner.purge("mechanic", is_text=True, apply=True)
    owner.index()
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file() and b"mechan" in file.read_bytes()]


@needs_model
def test_a_server_builds_vectors_by_itself(model):
    async def converse():
        async with mcp.Client(QuothServer(Host())) as client:
            with anyio.fail_after(60):
                while CAR not in (text := (await client.call_tool("recall", {"query": PARAPHRASE})).content[0].text):
                    await anyio.sleep(0.1)
            return text

    assert "lemon" not in anyio.run(converse)


@needs_model
def test_a_broken_model_is_reported_and_keywords_still_answer(model, tmp_path, monkeypatch):
    broken = tmp_path / "broken"
    broken.mkdir()
    shutil.copy(MODEL / "tokenizer.json", broken)
    (broken / "model.onnx").write_bytes(b"not a model")
    monkeypatch.setenv("QUOTH_EMBEDDER", str(broken))
    text = Memory().recall("battery").text
    assert CAR in text
    assert "keywords only" in text
    assert "cannot be loaded" in Service().doctor().text


def test_a_model_that_is_not_on_disk_is_never_fetched_unless_allowed(notes, tmp_path):
    notes.write("memory/2026-03-01.md", f"{CAR}\n")
    done = run_quoth("index", QUOTH_MODELS="cached", HF_HOME=str(tmp_path / "hub"), HF_HUB_CACHE=str(tmp_path / "hub"))
    assert (done.returncode, "is not fetched yet" in done.stdout) == (0, True)
    assert not (tmp_path / "hub").exists()


def test_all_else_equal_the_newer_and_then_the_lately_recalled_line_wins(memory, notes):
    notes.write("memory/2026-01-01.md", "- The kiln needs a shelf.\n")
    notes.write("memory/2026-03-01.md", "- The kiln needs a brick.\n")
    assert paths(memory.recall("kiln"))[0] == "memory/2026-03-01.md"
    for name in ("anvil", "tongs"):
        notes.write(f"memory/note-{len(name) + ord(name[0])}.md", f"- The forge needs the {name}.\n")
    for name in ("anvil", "tongs"):
        memory.recall(name)
        assert name in quoted(memory.search("forge"))[0]


def test_a_step_under_way_does_not_bring_back_purged_vectors(tmp_path):
    store = VectorStore(tmp_path / "vectors.db", 8)
    store.contents()
    store.file.unlink()
    with pytest.raises(sqlite3.OperationalError):
        store.add({}, {"mechan": np.ones(8, np.float32)})
    assert not store.file.exists()
