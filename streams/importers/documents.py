"""Text, Markdown, HTML, PDF and Word documents as `file` events."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from xml.etree import ElementTree

from tiecast.models.text.markup import html_text, unescaped
from tiecast.streams.importers.blocks import format_suffix
from tiecast.streams.importers.confined import parse_confined
from tiecast.streams.importers.folder_history import document_name, printable
from tiecast.streams.importers.source import (
    MAX_TEXT_LENGTH,
    Records,
    Source,
    UnusableFileError,
    decoded,
    tidy,
)

_MARKDOWN_TITLE = re.compile(r"^(?:# +|title: +)(.+)", re.MULTILINE)
_HTML_TITLE = re.compile(r"<title[^<>]*+>([^<]*)", re.IGNORECASE)
_TITLE_REACH = 4_000
_MAX_TITLE_LENGTH = 300
_WORD_BREAKS = {"p": "\n", "br": "\n", "tab": " "}
_DEEPEST_WORD_ELEMENT = 500

Titled = tuple[str, str]


def read_document(source: Source) -> Records:
    """The owner had the file when it was last changed."""
    user = source.owner()
    title, text = READERS[format_suffix(source.path)](source)
    if not (text := source.shortened(1, text)):
        raise UnusableFileError("it has no text")
    title = tidy(title)[:_MAX_TITLE_LENGTH] or printable(source.path.stem)
    file = document_name(source.path, source.folder or source.path.parent)
    event = {"type": "file", "time": source.modified, "user": user, "file": file}
    event |= {**source.visibility(1), "title": title, "text": text}
    yield 1, source.history.dated(event) if source.history else event


def _plain(source: Source) -> Titled:
    return "", _enough(source.passages())


def _markdown(source: Source) -> Titled:
    text = _enough(source.passages())
    heading = _MARKDOWN_TITLE.search(text, 0, _TITLE_REACH)
    return heading[1].strip("\"' ") if heading else "", text


def _html(source: Source) -> Titled:
    content = source.whole()
    page = decoded(content, label=content[:_TITLE_REACH])
    title = _HTML_TITLE.search(page)
    return unescaped(title[1]) if title else "", tidy(html_text(page, message=False))


def _pdf(source: Source) -> Titled:
    damaged = "the PDF is damaged or needs a password"
    return "", parse_confined(_pdf_text, source.whole(), damaged=damaged)


def _pdf_text(content: bytes) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(content) as document:
        text = _enough(page.get_textpage().get_text_range() + "\n" for page in document)
    # PDFium leaves U+FFFE where it joined a word that was hyphenated at a line's end.
    return text.replace("\r\n", "\n").replace("\ufffe", "")


def _word(source: Source) -> Titled:
    damaged = "the Word file is damaged or needs a password"
    return "", parse_confined(_word_text, source.whole(), damaged=damaged)


def _word_text(content: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        body = archive.open("word/document.xml")
        return _enough(_word_runs(ElementTree.iterparse(body, ("start", "end"))))


def _word_runs(elements: Iterable[tuple[str, ElementTree.Element]]) -> Iterator[str]:
    depth = 0
    for step, element in elements:
        depth += 1 if step == "start" else -1
        if depth > _DEEPEST_WORD_ELEMENT:
            raise ValueError("elements are never closed")
        if step == "end":
            name = element.tag.rpartition("}")[2]
            if text := (element.text if name == "t" else _WORD_BREAKS.get(name)):
                yield text
            element.clear()


def _enough(pieces: Iterable[str]) -> str:
    """Stop reading once there is more text than an event takes."""
    text = io.StringIO()
    for piece in pieces:
        text.write(piece)
        if text.tell() > MAX_TEXT_LENGTH:
            break
    return text.getvalue()


READERS: dict[str, Callable[[Source], Titled]] = {
    ".txt": _plain,
    ".rst": _plain,
    ".md": _markdown,
    ".markdown": _markdown,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _word,
}
