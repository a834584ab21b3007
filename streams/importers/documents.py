"""Text, Markdown, HTML, PDF and Word documents as `file` events."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from xml.etree import ElementTree

from tiecast.models.text.markup import without_markup
from tiecast.streams.importers.blocks import format_suffix
from tiecast.streams.importers.source import (
    MAX_TEXT_LENGTH,
    MAX_WHOLE_FILE_BYTES,
    Records,
    Source,
    UnusableFileError,
    tidy,
)

_MARKDOWN_TITLE = re.compile(r"^(?:# +|title: +)(.+)", re.MULTILINE)
_HTML_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.IGNORECASE)
_TITLE_REACH = 4_000
_MAX_TITLE_LENGTH = 300
_WORD_BREAKS = {"p": "\n", "br": "\n", "tab": " "}
_WORD_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
)

Titled = tuple[str, str]


def read_document(source: Source) -> Records:
    """The owner shared the file when it was last changed. Its absolute path is its name."""
    user = source.owner()
    title, text = READERS[format_suffix(source.path)](source)
    if not (text := source.shortened(1, text)):
        raise UnusableFileError("it has no text")
    title = tidy(title)[:_MAX_TITLE_LENGTH] or _printable(source.path.stem)
    source.summary.note(
        str(source.path), "shared as public, so that anyone may be recommended them"
    )
    file = _printable(str(source.path.resolve()))
    event = {"type": "file", "time": source.modified, "user": user, "file": file, "public": True}
    yield 1, {**event, "title": title, "text": text}


def _plain(source: Source) -> Titled:
    return "", _enough(source.passages())


def _markdown(source: Source) -> Titled:
    text = _enough(source.passages())
    heading = _MARKDOWN_TITLE.search(text, 0, _TITLE_REACH)
    return heading[1].strip("\"' ") if heading else "", text


def _html(source: Source) -> Titled:
    page = source.whole().decode()
    title = _HTML_TITLE.search(page)
    return (
        without_markup(title[1], message=False) if title else "",
        tidy(without_markup(page, message=False)),
    )


def _pdf(source: Source) -> Titled:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(source.whole()) as document:
            text = _enough(page.get_textpage().get_text_range() + "\n" for page in document)
            # PDFium leaves U+FFFE where it joined a word that was hyphenated at a line's end.
            return "", text.replace("\r\n", "\n").replace("\ufffe", "")
    except pypdfium2.PdfiumError:
        raise UnusableFileError("the PDF is damaged or needs a password") from None


def _word(source: Source) -> Titled:
    try:
        with zipfile.ZipFile(io.BytesIO(source.whole())) as archive:
            body = archive.getinfo("word/document.xml")
            if body.file_size > MAX_WHOLE_FILE_BYTES:
                raise UnusableFileError(f"it unpacks to more than {MAX_WHOLE_FILE_BYTES >> 20} MB")
            return "", _enough(_word_runs(ElementTree.iterparse(archive.open(body))))
    except _WORD_FAULTS:
        raise UnusableFileError("the Word file is damaged or needs a password") from None


def _word_runs(elements: Iterable[tuple[str, ElementTree.Element]]) -> Iterator[str]:
    for _, element in elements:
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


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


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
