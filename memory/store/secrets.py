"""Finding keys, tokens and passwords in text.

Every pattern is bounded or possessive, so a hostile line costs linear time. A rule runs only on lines that
hold one of its hints, which keeps ordinary notes almost free.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

REDACTED = "[redacted]"


@dataclass(frozen=True)
class Secret:
    start: int
    end: int
    kind: str


@dataclass(frozen=True)
class _Rule:
    kind: str
    hints: tuple[str, ...]
    pattern: re.Pattern[str]  # the secret is the group `value`
    confirm: Callable[[re.Match[str]], bool]


_PLACEHOLDER = re.compile(
    r"\[redacted\]|\$[({A-Z_]|[<{]|%\w+%|\*{3}|\.{3}|…|x{4}|your[-_ ]|env:|op://"
    r"|(?:none|null|nil|true|false|string|str|required|optional|unknown|changed|unchanged|reset|rotated|expired"
    r"|missing|invalid|incorrect|wrong|password|secret|token|todo|tbd|yes|n/a|1password|bitwarden)\W*$",
    re.I,
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|PASSWORD|PASS)\W*")
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*[(\[]|(?:self|this|os|process|req|request|settings|config|args)\.")
_LOCATION = re.compile(r"https?://|~/|\.{1,2}/|/[a-z]+/")
_FIGURE = re.compile(r"[\d.,k/-]{,11}|\d{4}-\d\d-\d\dT[\d:.+Z-]+")
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_./][A-Za-z][a-z]*|[A-Z][a-z]{2,})*\W*")


def _is_literal(value: str) -> bool:
    return not (
        _PLACEHOLDER.match(value) or _VARIABLE_NAME.fullmatch(value) or _CODE.match(value) or _LOCATION.match(value)
    )


def _is_random(match: re.Match[str]) -> bool:
    """Tells `sk-Zx81…` from `sk-learn-compatible-estimators`."""
    value = match["value"]
    return not _WORDS.fullmatch(value) or max(map(len, re.split(r"[-_./]", value))) >= 20


def _is_key(match: re.Match[str]) -> bool:
    value = match["value"]
    return len(value) >= 8 and _is_literal(value) and _is_random(match) and not _FIGURE.fullmatch(value)


def _is_long_key(match: re.Match[str]) -> bool:
    return len(match["value"]) >= 20 and _is_key(match)


def _is_api_key(match: re.Match[str]) -> bool:
    """After so plain a name, a long value needs no digits to be a key."""
    return len(match["value"]) >= 16 and _is_literal(match["value"]) and not _rest_of_line(match)


def _is_password(match: re.Match[str]) -> bool:
    value = match["value"]
    if len(value) < 4 or not _is_literal(value):
        return False
    # An ordinary word is a password when nothing follows it, but not in `password: kept in the vault`.
    return bool(match["quote"]) or not _WORDS.fullmatch(value) or not _rest_of_line(match)


def _rest_of_line(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 80].partition("\n")[0].strip()


def _is_spoken(match: re.Match[str]) -> bool:
    value = match["value"]
    return len(value) >= 6 and _is_literal(value) and (bool(match["quote"]) or not _WORDS.fullmatch(value))


def _is_given(match: re.Match[str]) -> bool:
    return not match["value"].startswith((REDACTED, "$", "<", "{", "***"))


def _rule(kind: str, hints: str, pattern: str, confirm: Callable[[re.Match[str]], bool]) -> _Rule:
    return _Rule(kind, tuple(hints.split()), re.compile(pattern, re.A), confirm)


_START = r"(?<![A-Za-z0-9_-])"
_VALUE = r"""(?P<quote>["'`])?(?P<value>(?(quote)(?:(?!(?P=quote))[^\n]){1,4096}+|[!#-&(-_a-~]{1,4096}(?<![.,;)])))"""
_ASSIGNED = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=：](?!=))(?:\*\*(?=\s))?[ \t]{0,8}"""
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|(?<=[_-])(?:pass|pwd)|\bsenha|contraseña|passwort|密码|口令|パスワード)"
_KEY = (
    r"(?i:(?:api|access|secret|private|license|signing|encryption|master|auth|app|account)[ _-]?key"
    r"|(?<=\w)(?<!primary)(?<!foreign)(?<!cache)(?<!sort)(?<!partition)(?<!public)(?<!idempotency)_key"
    r"|secret|token|credentials?|密钥|令牌)"
)
_PASSWORD_HINTS = "pass pwd senha contrase 密码 口令 パスワード"
_KEY_HINTS = "key secret token credential 密钥 令牌"

_RULES = (
    _rule(
        "vendor key",
        "sk- sk_ rk_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- aiza ya29. gocspx- hf_ npm_ "
        "pypi- xai- pplx- tvly- r8_ dop_v1_ shpat_ ntn_ lin_api_ tskey- quoth_",
        _START + r"(?P<value>(?:[gc]?sk[-_]|rk_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|ya29\."
        r"|GOCSPX-|hf_|npm_|pypi-|xai-|pplx-|tvly-|r8_|dop_v1_|shpat_|ntn_|lin_api_|tskey-|quoth_)[\w-]{16,}+)",
        _is_random,
    ),
    _rule("AWS key", "akia asia", _START + r"(?P<value>A[KS]IA[A-Z0-9]{16})\b", _is_given),
    _rule("SendGrid key", "sg.", _START + r"(?P<value>SG\.[\w-]{16,}+\.[\w-]{16,}+)", _is_given),
    _rule("JSON web token", "eyj", _START + r"(?P<value>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", _is_given),
    _rule("bot token", ":aa", r"(?<!\d)(?P<value>\d{8,11}:AA[\w-]{30,}+)", _is_given),
    _rule(
        "webhook",
        "hooks. /webhooks/ /hook/",
        r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/(?P<value>[\w/-]{16,}+)",
        _is_given,
    ),
    _rule("password in a URL", "://", r"://[^\s:/@]{0,256}+:(?P<value>[^\s/]{1,256})@(?=[\w\[])", _is_given),
    _rule(
        "authorization header",
        "bearer basic",
        r"(?:\b[Bb]earer|(?i:authorization)\W{1,5}Basic) (?P<value>[\w.~+/=-]{12,}+)",
        _is_key,
    ),
    _rule("password", _PASSWORD_HINTS, _PASSWORD + _ASSIGNED + _VALUE, _is_password),
    _rule(
        "password",
        _PASSWORD_HINTS,
        rf"(?:--password |{_PASSWORD}(?:(?: (?:for|of|to|on)(?: [\w.-]{{1,30}}){{1,4}}?)?"
        r"(?: is(?: now)?:? | was | (?:set|changed|reset) to | é |: )|[是为][:：]? ?))" + _VALUE,
        _is_spoken,
    ),
    _rule("key", _KEY_HINTS, _KEY + rf"(?:{_ASSIGNED}| is | ?[是为] ?)" + _VALUE, _is_key),
    _rule("key", "key", r"(?i:api[_-]?key)" + _ASSIGNED + _VALUE, _is_api_key),
    _rule("password", _PASSWORD_HINTS, rf"{_PASSWORD}[* ]{{0,8}}\| {{1,8}}{_VALUE}(?=`? {{0,40}}\|)", _is_spoken),
    _rule("key", _KEY_HINTS, rf"{_KEY}[* ]{{0,8}}\| {{1,8}}{_VALUE}(?=`? {{0,40}}\|)", _is_long_key),
    _rule("password", "curl", rf"\bcurl\b[^\n]{{0,200}}? (?:-u|--user) [\w.@-]{{1,80}}:{_VALUE}", _is_password),
    _rule("password", "mysql", rf"\bmysql\w{{0,8}}\b[^\n]{{0,200}}? -p{_VALUE}", _is_spoken),
    _rule("key", "--", r"--(?:api-key|token|secret) " + _VALUE, _is_key),
)
_PEM_BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_PEM_END = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Key material is base64, perhaps quoted or with escaped line feeds. Prose after a lone BEGIN is left alone.
_PEM_BODY = re.compile(
    r"(?:(?:[\s>\"',]|\\[nr])*+(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n]*+|[A-Za-z0-9+/=]{16,}+"
    rf"|[A-Za-z0-9+/=.]++(?=(?:[\s>\"',]|\\[nr])*+(?:-----END|=\w{{4}}\s))))*+(?:(?:[\s>\"',]|\\[nr])*+{_PEM_END})?"
)
_HINTS = {hint: [rule for rule in _RULES if hint in rule.hints] for rule in _RULES for hint in rule.hints}
_ASCII_LOWER = {upper: upper + 32 for upper in range(ord("A"), ord("Z") + 1)}


def find_secrets(text: str) -> list[Secret]:
    """Every secret in the text, in order and without overlaps."""
    found = [*_private_keys(text), *_single_line_secrets(text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = Secret(merged[-1].start, max(merged[-1].end, secret.end), merged[-1].kind)
        else:
            merged.append(secret)
    return merged


def _private_keys(text: str) -> Iterator[Secret]:
    position = 0
    while begin := _PEM_BEGIN.search(text, position):
        body = _PEM_BODY.match(text, begin.end())
        position = body.end() if body else begin.end()
        if position > begin.end():
            yield Secret(begin.start(), position, "private key")


def _single_line_secrets(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    if len(lowered) != len(text):  # offsets must agree, and `İ` lowers to two characters
        lowered = text.translate(_ASCII_LOWER)
    suspects: dict[tuple[int, int], dict[int, _Rule]] = {}
    for hint, rules in _HINTS.items():
        at = lowered.find(hint)
        while at >= 0:
            end = lowered.find("\n", at)
            end = len(text) if end < 0 else end
            line = (lowered.rfind("\n", 0, at) + 1, end)
            suspects.setdefault(line, {}).update((id(rule), rule) for rule in rules)
            at = lowered.find(hint, end)
    for (start, end), line_rules in suspects.items():
        for rule in line_rules.values():
            for match in rule.pattern.finditer(text, start, end):
                if rule.confirm(match):
                    yield Secret(*match.span("value"), rule.kind)
