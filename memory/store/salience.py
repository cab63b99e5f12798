"""Telling from its wording whether a log line is worth keeping: a decision, a lesson, a fix or a figure."""

import re

DECISION, LESSON, FIX, FIGURE = KINDS = ("decision", "lesson", "fix", "figure")

_MARKS = {
    DECISION: r"decisions?(?: made)?|decided|agreed|decis(?:ão|ões)|决定|决策",
    LESSON: r"lessons?(?: learn(?:ed|t))?|learn(?:ed|t|ings?)|til|insights?|takeaways?|gotchas?"
    r"|liç(?:ão|ões)|教训|经验|心得",
    FIX: r"fix(?:e[sd])?|solutions?|resolved|root cause|workarounds?|correção|修复|解决方案|根因",
    FIGURE: r"figures?|metrics?|results?|measured|benchmarks?|数据|指标",
}
_WORDINGS = {
    DECISION: r"\b(?:decided|agreed (?:to|on|that)|settled on|(?:we|i) (?:chose|picked|will use)|going with|went with"
    r"|switched (?:from|to)|from now on|decidi(?:mos|u)?)\b|决定|改用|选定",
    LESSON: r"\b(?:learn(?:ed|t) that|turn(?:s|ed) out|note to self|never again|next time,)|教训",
    FIX: r"\b(?:(?<!\ba )(?<!\bthe )fixed(?!-)|resolved (?:by|the)|solved (?:by|the)|root cause(?: was| is|(?=:))"
    r"|the fix (?:was|is)|corrigi(?:do|mos)?)\b|修复了|解决了",
    FIGURE: r"\d ?(?:%|ms|s|[kmg]b)? ?(?:→|->) ?[$€£]?\d|\b(?:rose|fell|dropped|grew|went|down|up) from [$€£]?\d"
    r"|\b(?:measured|p50|p95|p99|costs?|budget|total|revenue)\b[^\n]{0,40}?(?:[$€£]\d|\d ?(?:%|ms\b|k\b|[mg]b\b))",
}
_LABELS = {
    kind: re.compile(rf"[\W\d_]{{0,12}}(?:key |关键)?(?:{words})[*_\s]{{0,4}}[:：\]]", re.I)
    for kind, words in _MARKS.items()
}
_TITLES = {kind: re.compile(rf"[\W\d_]{{0,12}}(?:key |关键)?(?:{words})\W*", re.I) for kind, words in _MARKS.items()}
_PHRASES = {kind: re.compile(words, re.I) for kind, words in _WORDINGS.items()}
_UNSETTLED = re.compile(
    r"\[ \]|[?？][^\w?？]*+$|\btodo\b|[没未]有?决定"
    r"|(?:\bnot|n['’]t|\bnever|\bbe|\bnothing)(?: yet| been| is| was)? (?:decided|agreed|settled|fixed|resolved)\b",
    re.I,
)


def kind_of(line: str, title: str) -> str:
    """`title` is that of the line's section. Empty for an ordinary line."""
    if _UNSETTLED.search(line):
        return ""
    for kind in KINDS:
        if _LABELS[kind].match(line):
            return kind
    for kind in KINDS:
        if _TITLES[kind].fullmatch(title):
            return kind
    return next((kind for kind in KINDS if _PHRASES[kind].search(line)), "")
