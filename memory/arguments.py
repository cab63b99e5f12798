"""From a caller's raw arguments to checked requests and gated drafts. Every interface comes through here."""

import re
from datetime import date, datetime, timedelta

from . import checks
from .errors import InputError
from .rlm.findings import Request
from .search.dates import find_periods
from .search.periods import Span
from .search.selection import Selection
from .settings import Settings
from .store.access import SHARED
from .store.durable import EntryDraft
from .store.entries import PREFIXES
from .store.exposure import find_exposures
from .store.gate import clean, clean_line, is_all_masked, normalized
from .store.layout import SCOPES
from .store.logs import LogDraft
from .store.sections import LEARNING, PRIVATE, VISIBILITIES

MAX_QUERY = 10_000
MAX_STATEMENT = 2000
MAX_LOG = 100_000
MAX_NAME = 200
MIN_TOKENS = 50
MAX_HITS = 50
COLLECTIONS = ("all", *VISIBILITIES)
EVERY_PROJECT = "*"
# All that may stand beside a date. Any other word could change its meaning.
_AROUND_A_DATE = re.compile(r"\b(?:as|of|on|in|at|the|from|by|around|during|morning|afternoon|evening)\b|\W", re.I)


def request(
    settings: Settings,
    query: str,
    *,
    scope: str,
    keywords: str = "",
    project: str = "",
    as_of: str = "",
    collection: str = "all",
    max_tokens: int = 1500,
    max_files: int = 0,
) -> Request:
    scope = checks.choice("scope", scope or "memory", SCOPES)
    collection = checks.choice("collection", collection or "all", COLLECTIONS)
    until = _span("as_of", as_of, settings).last if name("as_of", as_of) else None
    return Request(
        query=_content("query", query, MAX_QUERY),
        scope=scope,
        selection=Selection(
            SCOPES[scope], project_of(project, settings), "" if collection == "all" else collection, until
        ),
        day=until or settings.now().date(),
        keywords=clean(checks.text("keywords", keywords, MAX_QUERY)),
        max_tokens=checks.at_least("max_tokens", max_tokens, MIN_TOKENS),
        max_files=checks.at_least("max_files", max_files, 0),
    )


def entry_draft(
    settings: Settings,
    statement: str,
    *,
    type: str,
    area: str = "",
    reason: str = "",
    key: str = "",
    replaces: str = "",
    project: str = "",
    since: str = "",
    visibility: str = "",
) -> EntryDraft:
    visibility = checks.choice("visibility", visibility or PRIVATE, VISIBILITIES)
    _refuse_exposures(visibility, statement=statement, reason=reason, area=area, key=key, project=project)
    statement = _content("statement", statement, MAX_STATEMENT)
    type_name = checks.choice("type", type or "decision", PREFIXES)
    reason = clean(checks.text("reason", reason, MAX_STATEMENT))
    if type_name == "decision" and not reason:
        raise InputError("`reason` is required for a decision. Give one, or set `type` to preference, fact or policy.")
    references = (part.strip(" `") for part in checks.text("replaces", replaces, MAX_STATEMENT).split(","))
    return EntryDraft(
        statement=statement,
        type=type_name,
        area=name("area", area) or "general",
        reason=reason,
        key=name("key", key),
        replaces=tuple(filter(None, map(clean_line, references))),
        project=project_of(project, settings) if name("project", project) else None,
        default_project=project_of("", settings),
        since=_span("since", since, settings).first if name("since", since) else None,
        visibility=visibility,
    )


def log_draft(settings: Settings, text: str, *, title: str, project: str, date: str, visibility: str) -> LogDraft:
    is_shared = settings.access == SHARED
    default, choices = (LEARNING, [LEARNING]) if is_shared else (PRIVATE, list(VISIBILITIES))
    visibility = checks.choice("visibility", visibility or default, choices)
    _refuse_exposures(visibility, text=text, title=title, project=project)
    return LogDraft(
        text=_content("text", text, MAX_LOG),
        title=name("title", title),
        project=project_of(project, settings),
        day=_log_day(date, settings) if name("date", date) else None,
        visibility=visibility,
        untrusted=is_shared,
    )


def project_of(given: str, settings: Settings) -> str:
    project = name("project", given) or name("project", settings.project)
    if "-->" in project:
        raise InputError("`project` must not hold `-->`. Give a plain name.")
    return "" if project == EVERY_PROJECT else project


def name(field: str, value: str) -> str:
    return clean_line(checks.text(field, value, MAX_NAME))


def _refuse_exposures(visibility: str, **fields: str) -> None:
    found = [
        f"`{field}` line {exposure.line}: {exposure.kind}"
        for field, value in fields.items()
        for exposure in (
            find_exposures(normalized(checks.text(field, value, MAX_LOG))) if visibility != PRIVATE else ()
        )
    ]
    if found:
        raise InputError(
            f"Nothing was stored: other agents can read a {visibility} write, and this one holds private details "
            f"({'; '.join(found[:20])}). Take them out, or put them inside <private></private>."
        )


def _content(field: str, value: str, limit: int) -> str:
    text = clean(checks.text(field, value, limit, required=True))
    if is_all_masked(text):
        raise InputError(
            f"`{field}` holds only a secret or `<private>` text, which Quoth never keeps. Say where it is kept instead."
        )
    return checks.text(field, text, 2 * limit, required=True)


def _span(field: str, value: str, settings: Settings) -> Span:
    text = checks.text(field, value, MAX_NAME)
    try:
        moment = datetime.fromisoformat(text)
        day = moment.astimezone(settings.timezone).date() if moment.tzinfo else moment.date()
        spans = [Span(day, day)]
    except (ValueError, OverflowError, OSError):
        mentions = find_periods(text, settings.now().date(), bare=True)
        rest = f"{text[: mentions[0].start]} {text[mentions[0].end :]}" if mentions else ""
        spans = list(mentions[0].readings) if len(mentions) == 1 and not _AROUND_A_DATE.sub("", rest) else []
    if len(spans) > 1 and spans[0].first.year == spans[1].first.year:
        raise InputError(f"`{field}` may mean {spans[0]} or {spans[1]}. Give it in that form.")
    if not spans or not 1900 <= spans[0].last.year <= 2999:
        raise InputError(
            f"`{field}` must be a real date such as 2026-03-09, a timestamp, or words such as `last month`."
        )
    return spans[0]


def _log_day(value: str, settings: Settings) -> date:
    span = _span("date", value, settings)
    # A caller in another time zone may be a day ahead.
    if span.first != span.last or span.last > settings.now().date() + timedelta(1):
        raise InputError("`date` must be one day that has begun, such as 2026-03-09 or `yesterday`.")
    return span.last
