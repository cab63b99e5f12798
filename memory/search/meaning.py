"""Search by meaning. It adds to keyword search when the model and vectors are there, and is never waited for."""

import logging
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import embedder
from .embedder import Embedder, ModelError, Vectors
from .passages import Passage
from .question import Question, Role, Word
from .vectors import VectorStore

NEAREST_PASSAGES = 30
RELATED_FROM = 0.45  # how alike two words must be for one to stand in for the other
_LINE_SHORTLIST = 250
_MAX_WORDS = 12
_MAX_RELATED = 25
_LOOK_AGAIN_SECONDS = 30
_PLAIN_WORD = re.compile(r"[A-Za-z\u00c0-\u052f][a-z\u00df-\u052f]{2,24}")
_DAMAGE = (sqlite3.Error, ValueError, TypeError, OSError)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelSettings:
    name: str
    mode: str  # auto, cached or off
    cache: Path


@dataclass(frozen=True)
class Sense:
    """What the model makes of one question."""

    nearest: Sequence[int]  # digests of passages, the nearest first
    related: Mapping[Word, Mapping[str, float]]  # terms of this memory that mean much the same, and how much
    likeness: Callable[[Sequence[Passage]], dict[int, Vectors]]  # of each line, by its passage's digest


class Meaning:
    def __init__(self, settings: ModelSettings, folder: Path, variant: str) -> None:
        self.settings, self._folder, self._variant = settings, folder, variant
        self.failure = ""
        self._opened: tuple[Embedder, VectorStore] | None = None
        self._look_again = 0.0
        self._lock = threading.Lock()

    def open(self, *, now: bool = False) -> tuple[Embedder, VectorStore] | None:
        """None while the model is not on disk."""
        with self._lock:
            if self._opened is None and self.settings.mode != "off" and (now or time.monotonic() >= self._look_again):
                self._look_again = time.monotonic() + _LOOK_AGAIN_SECONDS
                try:
                    if folder := embedder.locate(self.settings.name, self.settings.cache):
                        model = embedder.load(folder, 1)
                        file = self._folder / f"vectors-{self._variant}-{model.identity}.db"
                        self._opened, self.failure = (model, VectorStore(file, model.dimensions)), ""
                except ModelError as error:
                    self.failure = str(error)
            return self._opened

    def sense(self, question: Question, text: str, zones: Collection[int]) -> Sense | None:
        """None when the question must be answered by keywords alone. `text` is the question as it is embedded."""
        if self.settings.mode == "off" or not (self._opened or self._has_vectors() or self._is_named()):
            return None
        model, store = self.open() or (None, None)
        if model is None or store is None or not (model.is_multilingual or question.is_english):
            return None
        words = [w for w in question.words if w.role is Role.SUBJECT and is_embeddable(w.text) and not w.is_name][
            :_MAX_WORDS
        ]
        vector, *word_vectors = model.embed([text, *(word.text.lower() for word in words)], is_question=True)
        try:
            with store.reading() as database:
                loaded = store.load(database)
                known = store.likeness(database, loaded.nearest_digests(vector, zones, _LINE_SHORTLIST), vector)
        except _DAMAGE as error:
            self.discard_if_damaged(store, error)
            return None

        def likeness(passages: Sequence[Passage]) -> dict[int, Vectors]:
            with suppress(*_DAMAGE), store.reading() as database:
                return known | store.likeness(database, {p.digest for p in passages} - known.keys(), vector)
            return known

        nearest = sorted(known, key=lambda digest: -float(np.max(known[digest], initial=-1)))
        related = {word: _closest(loaded.nearest_terms(v)) for word, v in zip(words, word_vectors, strict=True)}
        return Sense(nearest, related, likeness) if nearest else None

    @property
    def absence(self) -> str:
        """Why there is no model."""
        if self.settings.mode == "off":
            return "QUOTH_MODELS is off"
        return (
            self.failure or f"{self.settings.name} is not fetched yet; `quoth index` with QUOTH_MODELS=auto fetches it"
        )

    def discard_if_damaged(self, store: VectorStore, error: Exception) -> None:
        if not isinstance(error, sqlite3.OperationalError | OSError):  # those mean busy, missing or not yet begun
            log.warning("Rebuilding the vectors: %s", error)
            with suppress(OSError):
                store.file.unlink()

    def _has_vectors(self) -> bool:
        return any(self._folder.glob(f"vectors-{self._variant}-*.db"))

    def _is_named(self) -> bool:
        """A folder that the user named is checked even before there are vectors, so that a typo is reported."""
        return Path(self.settings.name).is_absolute()


def is_embeddable(word: str) -> bool:
    return _PLAIN_WORD.fullmatch(word) is not None


def _closest(likeness: Mapping[str, float]) -> dict[str, float]:
    best = sorted(likeness, key=lambda term: -likeness[term])[:_MAX_RELATED]
    return {term: likeness[term] for term in best if likeness[term] > RELATED_FROM}
