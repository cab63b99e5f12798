"""The tantivy keyword index. It holds terms and passage IDs, and no text."""

import os
import shutil
import uuid
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from ..store.history import fold
from ..store.layout import Zone
from .analysis import indexed_terms
from .catalogue import DamagedError
from .passages import Passage, day_number
from .selection import Selection

_FOLDER_PREFIX = "keywords-"
_WRITER_BYTES = 48_000_000
_FEW_PASSAGES = 20


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("tags", tokenizer_name="whitespace", index_option="basic")
    builder.add_unsigned_field("id", indexed=True, fast=True)
    builder.add_unsigned_field("day", indexed=True, fast=True)
    return builder.build()


_SCHEMA = _build_schema()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise (OSError if "space left" in str(error) else DamagedError)(str(error)) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, and no `Exception`
            raise DamagedError(str(error)) from error
        raise


def describe(folder: Path) -> str:
    """The folder's name and the state of its files. Reading a truncated segment would kill the process."""
    try:
        with os.scandir(folder) as found:
            files = sorted((item.name, item.stat()) for item in found if not item.name.startswith("."))
    except OSError:
        return ""
    return "\n".join([folder.name, *(f"{name} {status.st_size} {status.st_mtime_ns}" for name, status in files)])


def is_intact(parent: Path, description: str) -> bool:
    return not description or describe(_folder(parent, description)) == description


def extend(parent: Path, description: str, passages: Mapping[int, Passage], dropped: Sequence[int]) -> str:
    """Add to the described index, or start a new one. Returns the new description. Needs the index lock."""
    if description:
        folder = _folder(parent, description)
    else:
        for old in parent.glob(f"{_FOLDER_PREFIX}*"):
            shutil.rmtree(old, ignore_errors=True)
        folder = parent / f"{_FOLDER_PREFIX}{uuid.uuid4().hex[:12]}"
        folder.mkdir()
    with _translated():
        index = tantivy.Index(_SCHEMA, str(folder))
        index.config_reader(reload_policy="manual")
        writer = index.writer(_WRITER_BYTES, 1)
        if dropped:
            writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "id", list(dropped)))
        for passage_id, passage in passages.items():
            writer.add_document(_document(passage_id, passage))
        writer.commit()
        writer.wait_merging_threads()
    return describe(folder)


class KeywordReader:
    def __init__(self, parent: Path, description: str) -> None:
        self.description = description
        with _translated():
            index = tantivy.Index.open(str(_folder(parent, description)))
            index.config_reader(reload_policy="manual")
            self._searcher = index.searcher()
        self.size: int = self._searcher.num_docs

    def frequency(self, term: str, dropped: Container[int]) -> int:
        """Tantivy's own count includes deleted passages, which matters only where they may be all there is."""
        with _translated():
            count = self._searcher.doc_freq("terms", term)
            if not 0 < count <= _FEW_PASSAGES:
                return count
            hits = self._searcher.search(_term("terms", term), count, count=False).hits
            ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return sum(int(found or 0) not in dropped for found in ids)

    def search(self, weights: Mapping[str, float], selection: Selection, limit: int) -> list[tuple[float, int]]:
        """The best passages' BM25 scores and IDs. A few may lie just outside the selection."""
        terms = [Query.boost_query(_term("terms", term), weight) for term, weight in weights.items()]
        query = _any(terms)
        if conditions := list(_conditions(selection)):
            query = Query.boolean_query([(Occur.Must, query), *conditions])
        with _translated():
            hits = self._searcher.search(query, limit, count=False).hits
            ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return [(score, int(found or 0)) for (score, _), found in zip(hits, ids, strict=True)]


def _folder(parent: Path, description: str) -> Path:
    return parent / Path(description.partition("\n")[0]).name


def _project_tag(project: str) -> str:
    return "project:" + fold(project).replace(" ", "_")


def _document(passage_id: int, passage: Passage) -> tantivy.Document:
    tags = f"zone:{passage.zone} {passage.visibility} {_project_tag(passage.project)}"
    document = tantivy.Document()
    document.add_text("terms", " ".join(indexed_terms(passage)))
    document.add_text("tags", f"{tags} entry" if passage.is_entry else tags)
    document.add_unsigned("id", passage_id)
    document.add_unsigned("day", day_number(passage))
    return document


def _term(field: str, term: str) -> Query:
    return Query.term_query(_SCHEMA, field, term, index_option="freq" if field == "terms" else "basic")


def _any(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _days(first: int, last: int) -> Query:
    return Query.range_query(_SCHEMA, "day", FieldType.Unsigned, first, last)


def _conditions(selection: Selection) -> Iterator[tuple[Occur, Query]]:
    required = []
    # An index holds either project files or the rest, and a query with no condition is much faster.
    if not selection.zones >= {Zone.IDENTITY, Zone.MEMORY, Zone.EXTRA}:
        required.append(_any([_term("tags", f"zone:{int(zone)}") for zone in selection.zones]))
    if selection.project:
        required.append(_any([_term("tags", _project_tag(name)) for name in ("", selection.project)]))
    if selection.visibility:
        required.append(_term("tags", selection.visibility))
    if selection.entries_only:
        required.append(_term("tags", "entry"))
    if selection.within:
        required.append(_any([_days(span.first.toordinal(), span.last.toordinal()) for span in selection.within]))
    if selection.until:  # a day's slack, for an entry that was written in another time zone
        yield Occur.MustNot, _days(selection.until.toordinal() + 2, date.max.toordinal())
    yield from ((Occur.Must, Query.const_score_query(query, 0.0)) for query in required)
