"""Building the vectors: newest notes first, in small steps that are each kept, by one process at a time."""

import os
import re
import sqlite3
from collections.abc import Sequence

import numpy as np

from . import embedder
from .embedder import Embedder, Vectors
from .index import Index, Progress
from .meaning import Meaning, is_embeddable
from .passages import Passage
from .question import is_filler
from .terms import stem, words_of
from .vectors import VectorStore

MAX_WORDS = 50_000
_PASSAGES_A_STEP = 24
_SPARE_VECTORS = 200  # of passages that are gone; they are removed in bulk
_SHORT_LINE = 60  # says too little without its heading
_SPEAKER = re.compile(r"^[\s>*+-]{0,8}[*_]{0,2}[A-Z]\w{1,20}[*_]{0,2}:[*_]{0,2} ")
_MARKUP = re.compile(r"^[\s>#*+-]+|[*`|]|<!--.{0,300}?-->")
_NOT_LATIN = re.compile("[\u0370-\u1dff\u2e80-\ud7ff]")


def build(meaning: Meaning, index: Index, progress: Progress | None, *, in_background: bool) -> tuple[int, int]:
    """Returns how many passages have vectors, and how many there are. In the background it uses one core."""
    from filelock import FileLock, Timeout

    model, store = meaning.open(now=True) or (None, None)
    wanted = index.digests()
    if model is None or store is None or not wanted:
        return 0, len(wanted)
    if not in_background and len(wanted) > _PASSAGES_A_STEP:
        model = embedder.load(model.folder, min(os.cpu_count() or 1, 4))
    for _ in range(2):
        try:
            with FileLock(store.file.with_suffix(".lock"), timeout=0 if in_background else -1):
                return _fill(model, store, index, wanted, progress), len(wanted)
        except Timeout:
            break
        except (sqlite3.Error, OSError) as error:
            meaning.discard_if_damaged(store, error)
    return 0, len(wanted)


def _fill(model: Embedder, store: VectorStore, index: Index, wanted: dict[int, int], progress: Progress | None) -> int:
    digests, terms = store.contents()
    if len(spare := digests - wanted.keys()) > min(_SPARE_VECTORS, len(wanted)):
        store.remove(spare)
    missing = [passage_id for digest, passage_id in wanted.items() if digest not in digests]
    done = len(wanted) - len(missing)
    for start in range(0, len(missing), _PASSAGES_A_STEP):
        if progress:
            progress("Embedding", done, len(wanted))
        passages = index.passages(missing[start : start + _PASSAGES_A_STEP])
        if not (passages and store.file.exists()):  # purged, or rebuilt by another process
            break
        words = _new_words(passages, terms) if len(terms) < MAX_WORDS else {}
        word_vectors = (
            dict(zip(words, model.embed(list(words.values()), is_question=True), strict=True)) if words else {}
        )
        store.add(_line_vectors(model, passages), word_vectors)
        terms.update(words)
        done += len(passages)
    return done


def _line_vectors(model: Embedder, passages: Sequence[Passage]) -> dict[tuple[int, int], Vectors]:
    """A line that the model cannot read gets zeros, and is then ranked by its words alone."""
    texts = [_as_embedded(passage, line) for passage in passages for line in passage.lines]
    readable = [
        row for row, text in enumerate(texts) if model.is_multilingual or len(_NOT_LATIN.findall(text)) < len(text) / 5
    ]
    vectors = np.zeros((len(texts), model.dimensions), np.float32)
    if readable:
        vectors[readable] = model.embed([texts[row] for row in readable])
    parts = np.split(vectors, np.cumsum([len(passage.lines) for passage in passages])[:-1])
    return {(passage.digest, passage.zone): part for passage, part in zip(passages, parts, strict=True)}


def _as_embedded(passage: Passage, line: str) -> str:
    """Without a leading `Name:`, which would make all of one speaker's lines alike."""
    text = " ".join(_MARKUP.sub(" ", _SPEAKER.sub("", line) if len(line) > _SHORT_LINE else line).split())
    title = passage.headings[-1] if passage.headings and not passage.is_entry else passage.about[:80]
    needs_title = len(text) < _SHORT_LINE and any(map(str.isalpha, title)) and title not in line
    return f"{title}: {text}" if needs_title else text


def _new_words(passages: Sequence[Passage], known: set[str]) -> dict[str, str]:
    """Each new term, with the shortest word that it was seen as."""
    words = {
        word.lower() for passage in passages for line in passage.lines for word in words_of(line) if is_embeddable(word)
    }
    by_term = {stem(word): word for word in sorted(words, key=lambda word: (-len(word), word))}
    return {term: word for term, word in by_term.items() if term not in known and not is_filler(term)}
