"""The part of a message that its sender wrote for the occasion.

Quoted text would put people's words into their neighbours' interests, and a signature would be
everyone's favourite subject. Each pattern starts at a line break, which the regex engine finds
quickly, and looks a bounded way ahead, so the cost is linear in the text.
"""

import re

_REPLY_SUBJECT = re.compile(
    r"\s{0,9}(?:\[[^\]]{0,40}\]\s{0,9}){0,3}"
    r"(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp|отв|回复|答复|转发|回覆|返信|転送)"
    r"(?:\[\d{1,3}\])? ?[:\uff1a]",
    re.IGNORECASE,
)

_WROTE = r"(?:wrote|writes|schrieb.{0,80}|a écrit ?|escribió|ha scritto|escreveu|schreef.{0,80}):"
_ATTRIBUTION = (
    rf"(?:On|Am|Le|El|Il|Em|Op|At|In a message|---) (?=.{{0,80}}[\d@])(?:.{{0,200}}\n)??.{{0,200}}?"
    rf"{_WROTE}"
)
_SIGN_OFF = (
    r"(?:(?:[Bb]est|[Kk]ind(?:est)?|[Ww]arm(?:est)?|[Mm]any|Yours|Thanks (?:and|&)) )?"
    r"(?:[Rr]egards|[Ww]ishes|[Ss]incerely|[Tt]hanks|[Tt]hank you|[Cc]heers|Best|Rgds|Cordially"
    r"|Cordialement|Saludos|Mit freundlichen Grüßen|Viele Grüße)"
)
_CAPITALISED = r"[A-Z][\w.'-]{0,20}+"
_PHONE = r"\d{3}[-.)/ ]{1,2}\d{3}[-. ]\d{4}|\+\d[\d ().-]{8}"
_POST = r"(?:Manager|Director|President|Officer|Engineer|Analyst|Counsel|Head of|Corp|Inc|Ltd)\b"
_ENDINGS = (
    # What mail programs put above forwarded or quoted history.
    r"[-_=*]{2,80}+ ?(?i:original|forwarded|inline attachment|ursprüngliche|weitergeleitete"
    r"|message d'origine|message transféré|mensaje original|reply separator|исходное|原始邮件)",
    r"Begin forwarded message",
    r"(?:From|To|Sent by|Von|De|От|发件人) ?[:\uff1a](?:.{0,400}+\n){1,12}?[ \t*]{0,20}+"
    r"(?:Sent|To|[Cc]c|Date|Subject|Gesendet|Envoyé|Enviado|Para|An|Кому|发送时间) ?[:\uff1a]",
    rf"{_ATTRIBUTION}(?!\s{{0,20}}>)",
    # Signatures.
    r"-- ?\n",
    r"Sent (?:from my|via|with) |Get Outlook for |Do You Yahoo|Get your FREE download",
    rf"{_SIGN_OFF}[,.!]{{0,3}}[ \t]{{0,9}}\n\s{{0,20}}+"
    rf"(?:-?{_CAPITALISED},? {{0,3}}){{1,4}}+(?:\n|\Z)",
    rf"{_CAPITALISED}(?:,? {_CAPITALISED}){{1,3}}+ {{0,3}}+\n"
    rf"(?:(?:[A-Z\d].{{0,60}}+|\S{{1,60}}+ ?)\n){{0,7}}?"
    rf"(?:.{{0,20}}?(?:{_PHONE})|(?:{_CAPITALISED},? ){{0,4}}{_POST}(?!.{{0,9}} [a-z]{{4}}))",
    # Legal notices.
    r"(?:CONFIDENTIAL(?:ITY)?|Confidentiality) (?i:notice|note|statement)|DISCLAIMER|Disclaimer:",
    r"\*{0,80}+(?:This|The information (?:contained )?in this|The contents of this) "
    r"(?i:e-?mail|message|communication|electronic|transmission)[^.]{0,200}?"
    r"(?i:confidential|privileged|intended (?:only|solely|recipient))",
)
_END = re.compile(rf"\n[ \t]{{0,40}}+(?=[^a-z\n])(?:{'|'.join(_ENDINGS)})")
_QUOTED_LINE = re.compile(rf"\n[ \t]{{0,40}}+(?:>.*|{_ATTRIBUTION})")

# Lotus Notes puts the quoted writer and the time above "To:", with no rule over them.
_STAMP = re.compile(r"\d\d/\d\d/\d{2,4} \d\d:\d\d")
_STAMP_REACH = 160

_GREETING = re.compile(r"\s{0,20}+(?:Hi|Hello|Hey|Dear)(?: [A-Z][\w.'-]{0,20}+){1,3}+ ?[,:!\n-]")
_TRANSFER_ESCAPE = re.compile(r"=[0-9A-F]{2}")


def own_subject(subject: str) -> str:
    """A reply's or a forward's subject is someone else's.

    >>> own_subject("Pipelines"), own_subject("RE: Pipelines")
    ('Pipelines', '')
    """
    return "" if _REPLY_SUBJECT.match(subject) else subject


def own_text(text: str) -> str:
    r"""Drop the greeting, quoted lines, history, signature and legal notice.

    >>> own_text("Hi Bob,\n> Golf?\nNo, tennis.\n\nRegards,\nAnn Lee\nHead of Gas").split()
    ['No,', 'tennis.']
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "=" in text and "=20\n" in text:  # quoted-printable that an archive left undecoded
        text = _TRANSFER_ESCAPE.sub(" ", text.replace("=\n", ""))
    text = "\n" + text
    if end := _END.search(text):
        text = text[: end.start()]
        if end[0].lstrip().startswith(("To:", "Sent by:")) and (
            stamp := _STAMP.search(text, len(text) - _STAMP_REACH)
        ):
            text = _before_stamp(text[: stamp.start()])
    if ">" in text:
        text = _QUOTED_LINE.sub("", text)
    greeting = _GREETING.match(text)
    return text[greeting.end() :] if greeting else text


def _before_stamp(text: str) -> str:
    """Drop the last line, which names the quoted writer."""
    return text.rstrip().rpartition("\n")[0]
