"""The part of a message that its sender wrote for the occasion.

Quoted text would put people's words into their neighbours' interests, and a signature would be
everyone's favourite subject. Each pattern starts at a character that the regex engine finds
quickly, and looks a bounded way ahead, so the cost is linear in the text.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files

_PHRASES = tomllib.loads(files(__package__).joinpath("lists/mail_phrases.toml").read_text("utf-8"))


def _any_of(name: str, cases: Sequence[Callable[[str], str]] = (str,)) -> str:
    """A list as a pattern. Spelling out its cases is much faster than ignoring case."""
    phrases = dict.fromkeys(case(phrase) for case in cases for phrase in _PHRASES[name])
    return f"(?:{'|'.join(map(re.escape, phrases))})"


_REPLY_PREFIX = rf"{_any_of('reply_prefixes')}(?:\[\d{{1,3}}\])? ?[:\uff1a]"
_REPLY_SUBJECT = re.compile(
    rf"\s{{0,9}}(?:\[[^\]]{{0,40}}\]\s{{0,9}}){{0,3}}{_REPLY_PREFIX}", re.IGNORECASE
)
_SUBJECT_PREFIXES = re.compile(
    rf"(?:\s*+(?:\[[^\]]{{0,80}}+\]|{_REPLY_PREFIX}))*+\s*+", re.IGNORECASE
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_TRANSFER_ESCAPE = re.compile(r"=[0-9A-F]{2}")

# A run of quoted lines is first reduced to this one line, which shows where the writer answered.
_QUOTE = "\n>"
_QUOTED_LINES = re.compile(r"\n[ \t]{0,40}+(?:>|(?<=    )[A-Z]\w{0,20}+> ).*+(?:\n>.*+)*+")
_GROUPWISE_HISTORY = re.compile(r"\n>>> (?!>).{1,200} \d\d?:\d\d.{0,6} >>>\s{1,9}+(?!>)")
_BARRED_LINES = re.compile(r"\n\|.*+(?:\n\|.*+)*+")

_LINE = r"\n[ \t]{0,40}+(?=[^a-z\n>])"  # one that starts with a capital or a sign
_COLON = r"\*{0,2}+[ \xa0]?:"
_HEADER = rf"\*{{0,2}}+[^\W\d][\w -]{{0,20}}+(?<!\d){_COLON}"
_NEXT_HEADER = rf".{{0,2000}}+\n\s{{0,9}}+{_HEADER}"
_ADDRESS = r"[\w>]@[\w-]"
_CLOCK = r"\d[:.]\d\d\b"
_RULE = r"[-\u2010_=*]{2,80}+ ?"
_TITLES = (
    rf"(?i:{_any_of('history_titles')})(?:.*+\n.{{1,200}}+(?<=:)(?=\n\n?>))?",
    rf"(?=.{{0,80}}{_CLOCK})(?=.{{0,160}}(?:{_ADDRESS}|{_any_of('wrote')})).{{9,200}}---",
    rf".{{0,80}}+\s{{1,9}}+{_HEADER}{_NEXT_HEADER}(?=.{{0,40}}\d{{4}}.{{0,20}}\d:\d\d)"
    rf"(?:{_NEXT_HEADER}){{2}}",
)
_HEADER_BLOCKS = (
    rf"\*{{0,2}}+{_any_of('first_headers')}{_COLON}(?:(?=.{{0,120}}{_ADDRESS}).*+\n *+{_HEADER}"
    rf"|.{{0,2000}}+\n(?:.{{1,2000}}+\n){{0,40}}?[\s*]{{0,20}}+{_any_of('telling_headers')}{_COLON})",
    # In any language: four headers, the first with an address and another with a time.
    rf"{_HEADER}(?=.{{0,120}}[<:][^\s@]{{1,64}}+@)"
    rf"(?=(?:.*+\n){{1,3}}?.{{0,80}}\d:\d\d)(?:{_NEXT_HEADER}){{3}}",
)
# The lookaheads here and below spare most lines the trial of every alternative.
_HISTORY = re.compile(
    rf"{_LINE}(?:{_RULE}(?:{'|'.join(_TITLES)})|{_any_of('forward_openings')}"
    rf"|(?=[^:\n]{{1,24}}+:)(?:{'|'.join(_HEADER_BLOCKS)}))"
)
_UP_TO_QUOTE = re.compile(rf"(?:{_NEXT_HEADER}){{0,9}}+.*+\s{{0,9}}(?=\n>)")
# Lotus Notes puts the quoted writer and the time above "To:", or before it, with no rule.
_STAMP = re.compile(r"\d\d/\d\d/\d{2,4} \d\d:\d\d")
_STAMP_REACH = 160
_ONE_LINE_HEADERS = re.compile(r" To: (?<=\t   To: ).{0,2000}? cc: ")

_ENDS_IN_COLON = re.compile(r":[ \t\xa0]{0,9}+(?=\n)")
_WROTE = re.compile(_any_of("wrote"))
_DATE = re.compile(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\b\d\d?\b.{1,20}\d{4}|\d{4}\s?年")
_BRACKETED_ADDRESS = re.compile(r"@[\w.-]{1,99}+ ?[>\])]")
_LONGEST_ATTRIBUTION = 300
_SHORT_REMAINDER = 12

_CAPITALISED = r"[A-ZÀ-ÞА-Я][\w.'-]{0,20}+"
_CLOSINGS = _any_of("closings", cases=(str.lower, str.capitalize, str.title))
_CLOSING = (
    rf"(?:{_any_of('closing_adjectives')} )?{_CLOSINGS}[,.!]{{0,3}}+[ \t]{{0,9}}+\n"
    rf"\s{{0,20}}+(?:-?{_CAPITALISED},? {{0,3}}+){{1,4}}+(?=\n|\Z)"
)
_PHONE = r"\d{3}[-.)/ ]{1,2}\d{3}[-. ]\d{4}|\+\d[\d ().-]{8}"
_JOB = rf"(?:{_CAPITALISED},? ){{0,4}}{_any_of('job_titles')}\b(?!.{{0,60}} (?!and|for)[a-z]{{3}})"
_UP_TO_NEXT_QUOTE = r".*+(?:\n(?!>).*+)*+"
_WRAPPED_PARAGRAPH = r".*+(?:(?<=.{50})(?<!.{120})\n(?!>).++)*+"
_BANNER = rf"[\[*]{{0,9}}+{_any_of('warnings')}(?=(?s:.{{0,160}}?)(?i:{_any_of('outside')}))"
_NOTICE = (
    rf"\*{{0,80}}+(?:{_any_of('notice_titles')}"
    rf"|{_any_of('this_message')}(?=[^.]{{0,200}}?(?i:{_any_of('confidential')})))"
)
_PHRASE_STARTS = {
    re.escape(phrase[:2])
    for name in ("footers", "warnings", "notice_titles", "this_message")
    for phrase in _PHRASES[name]
}
_MARKED = (
    rf"(?:-- ?(?=\n)|-----BEGIN PGP (?:SIGNATURE|MESSAGE|PUBLIC KEY)|{_any_of('footers')}"
    # A rule over a few last lines with a link or an address, as mailing lists add.
    rf"|_{{30,99}}+(?=(?:\n.{{0,200}}+){{1,12}}+\Z)(?=(?s:.{{0,400}}?)(?:://|{_ADDRESS}))"
    # A long notice ends the message, where a short one may be the writer's own remark.
    rf"|{_NOTICE}(?=(?:.|\n(?!\n)){{150}}|.{{0,12}}\n)){_UP_TO_NEXT_QUOTE}",
    rf"(?:{_BANNER}|{_NOTICE}){_WRAPPED_PARAGRAPH}",
    r"\[(?:\[|cid:|image:).{0,200}\](?=\s|\Z)",  # where a program has taken something out
    r"-----BEGIN PGP SIGNED MESSAGE-----(?:\nHash:.*+)?",
)
_SHORT_LINES = (
    rf"{_CLOSING}{_UP_TO_NEXT_QUOTE}",
    # A name over a telephone number or a job.
    rf"{_CAPITALISED}(?:,? {_CAPITALISED}){{1,3}}+ {{0,3}}+\n"
    rf"(?:(?:[A-Z\d].{{0,60}}+|\S{{1,60}}+ ?)\n){{0,7}}?(?:.{{0,20}}?(?:{_PHONE})|{_JOB})"
    r".*+(?:\n(?!>).{1,70}+(?=\n|\Z))*+",
)
_TRAILER = r"[A-Z][a-zA-Z-]{1,30}+: [^\n<]{0,80}+<[^\s@]{1,64}+@.*+"  # Acked-by: Ann <ann@x.org>
_ATTRIBUTION_WITHOUT_COLON = r"\d{4}[/-]\d[^\n<]{1,99}+<[^\s@]{1,64}+@\S++(?=\n{1,3}>)"
_BOILERPLATE = re.compile(
    rf"{_LINE}(?:(?=.{{3,40}}+\n)(?:{'|'.join(_SHORT_LINES)})|{_TRAILER}"
    rf"|{_ATTRIBUTION_WITHOUT_COLON}"
    rf"|(?=[-_*\[]|{'|'.join(sorted(_PHRASE_STARTS))})(?:{'|'.join(_MARKED)}))"
)
# At the top, a notice or what looks like a closing does not end the message.
_OPENING = re.compile(
    rf"(?:[\s>]{{0,20}}+(?:{_any_of('greetings')}(?: {_CAPITALISED}){{1,3}}+ ?(?:[,:!-]|(?=\n))"
    rf"|{_CLOSING}(?=\n\n)|(?:{_BANNER}|{_NOTICE}){_WRAPPED_PARAGRAPH})){{1,3}}+"
)
_SENT = re.compile(_any_of("sent"))
_DEVICE = re.compile(_any_of("devices"))


def is_reply_subject(subject: str) -> bool:
    return _REPLY_SUBJECT.match(subject) is not None


def bare_subject(subject: str) -> str:
    """
    >>> bare_subject("Re: [gas] FW: [PATCH v2] Pipelines [draft]")
    'Pipelines [draft]'
    """
    return _SUBJECT_PREFIXES.sub("", subject, count=1)


def own_subject(subject: str) -> str:
    """A reply's or a forward's subject is someone else's.

    >>> own_subject("Pipelines"), own_subject("RE: Pipelines")
    ('Pipelines', '')
    """
    return "" if is_reply_subject(subject) else subject


def own_text(text: str) -> str:
    r"""Drop the greeting, quoted lines, history, signature, banners and legal notices.

    >>> own_text("Hi Bob,\n> Golf?\nNo, tennis.\n\nRegards,\nAnn Lee\nHead of Gas").split()
    ['No,', 'tennis.']
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "=" in text and "=20\n" in text:  # quoted-printable that an archive left undecoded
        text = _TRANSFER_ESCAPE.sub(" ", text.replace("=\n", ""))
    if not text.isascii():
        text = _DIRECTION_MARKS.sub("", text).replace("\uff1a", ":")  # Chinese and Japanese
    text = "\n" + text
    if ">" in text:
        text = _QUOTED_LINES.sub(_QUOTE, _GROUPWISE_HISTORY.split(text, maxsplit=1)[0])
    text = _without_attributions(_without_history(text) + "\n").rstrip()
    if opening := _OPENING.match(text):
        text = text[opening.end() :]
    return _without_advertisement(_BOILERPLATE.sub("", text).replace(_QUOTE, ""))


def _without_history(text: str) -> str:
    """Cut at a title or block of headers, unless a quotation follows it: then the answer may."""
    kept, position = [], 0
    while history := _HISTORY.search(text, position):
        own = text[position : history.start()]
        if not (heading := _UP_TO_QUOTE.match(text, history.end())):
            if history[0].lstrip().startswith(("To:", "Sent by:")) and (
                stamp := _STAMP.search(own, len(own) - _STAMP_REACH)
            ):
                own = _before_last_line(own[: stamp.start()].rstrip())
            kept.append(_before_title(own))
            break
        kept.append(own)
        position = heading.end()
    else:
        kept.append(text[position:])
    text = "".join(kept)
    if "\t" in text and "\t   To: " in text and (headers := _ONE_LINE_HEADERS.search(text)):
        return _before_last_line(text[: headers.start()])
    return text


def _before_title(text: str) -> str:
    """Drop a last line between rules, which in whatever language says that history follows."""
    above, _, line = text.rstrip().rpartition("\n")
    return above if line.startswith(("--", "__")) else text


def _before_last_line(text: str) -> str:
    return text.rpartition("\n")[0]


def _without_attributions(text: str) -> str:
    """Drop each "On Monday, Bob wrote:", and all below one whose quotation bears no marks."""
    if not (":" in text and (found := list(_attributions(text)))):
        return text
    kept = [text[: found[0][0]]]
    next_starts = [start for start, _, _ in found[1:]]
    for (start, end, certain), stop in zip(found, [*next_starts, len(text)], strict=True):
        below = text[end:stop]
        if below.lstrip("\n").startswith("|"):
            below = _BARRED_LINES.sub(_QUOTE, below)
        if certain and _QUOTE not in below:
            break
        kept.append(below if certain or below.lstrip().startswith(">") else text[start:stop])
    return "".join(kept)


def _attributions(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where lines that end in a colon name a date, a writer or writing; certain with two."""
    position = 0
    for colon in _ENDS_IN_COLON.finditer(text):
        end = colon.end()
        start = text.rfind("\n", max(position, end - _LONGEST_ATTRIBUTION), end)
        if start < 0:
            continue
        line = text[start:end]
        if _WROTE.search(line) or "@" in line or len(line) < _SHORT_REMAINDER:
            start = _start_of_wrapped(text, start, end, position)
            line = text[start:end]
        wrote = _WROTE.search(line.replace("\n", " ")) is not None
        dated = _DATE.search(line) is not None
        signs = dated + wrote + ("@" in line and _BRACKETED_ADDRESS.search(line) is not None)
        if signs > 1 or wrote or (signs and re.search(r"@|\d:\d\d", line)):
            yield start, end, signs > 1
            position = end


def _start_of_wrapped(text: str, start: int, end: int, earliest: int) -> int:
    """A long attribution is wrapped, and its date is a line or two above its colon."""
    above = start
    for _ in range(3):
        if _DATE.search(text, above, end):
            return above if "@" in text[above:end] or _WROTE.search(text, start, end) else start
        if text[above - 1] in ".?!\n":
            break
        if (above := text.rfind("\n", max(earliest, above - _LONGEST_ATTRIBUTION), above)) < 0:
            break
    return start


def _without_advertisement(text: str) -> str:
    """Drop a last line such as "Von meinem iPhone gesendet"."""
    above, _, line = text.rstrip().rpartition("\n")
    if len(line) <= 60 and _DEVICE.search(line := line.lower()) and _SENT.search(line):
        return above if above.endswith("\n") else text
    return text
