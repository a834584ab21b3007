import io
import os
import zipfile
import zlib

import pytest

from tiecast.errors import InputError
from tiecast.streams.importers import confined
from tiecast.streams.importers.source import MAX_TEXT_LENGTH

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 40>> stream
BT /F 12 Tf 10 50 Td (Solar panel) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
"""


def word_file():
    runs = "<w:p><w:r><w:t>Pipe</w:t></w:r><w:r><w:t>line</w:t></w:r></w:p>"
    table = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>valve</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:body xmlns:w="word">{runs}{table}</w:body>')
    return content.getvalue()


def test_a_folder_gives_each_documents_title_and_text(write, read, tmp_path):
    write("a.txt", "\ufeffCafé notes\r\n")
    write("b.md", "# Gas plan\nvalves")
    write("deep/c.html", "<head><title>R&amp;D</title></head><script>x</script><p>budget</p>")
    write("deep/d.pdf", PDF)
    write("deep/e.DOCX", word_file())
    events = read(tmp_path)
    assert [(event["title"], event["text"]) for event in events] == [
        ("a", "Café notes"),
        ("Gas plan", "# Gas plan\nvalves"),
        ("R&D", "budget"),
        ("d", "Solar panel"),
        ("e", "Pipeline\nvalve"),
    ]
    assert [event["file"] for event in events[1:3]] == ["b.md", "deep/c.html"]
    assert all(event["personal"] and not event["public"] for event in events)
    assert read(tmp_path / "deep" / ".." / "b.md") == [events[1]]


def test_what_cannot_be_read_is_skipped_with_its_reason(write, read, summary, tmp_path):
    write("good.txt", "valves")
    write("bad.pdf", "no")
    write("bad.docx", "no")
    write("photo.jpg", b"\xff\xd8\xff")
    write(".git/notes.txt", "secret")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [event["text"] for event in read(tmp_path)] == ["valves"]
    remarks = "\n".join(summary.remarks())
    for reason in ("PDF is damaged", "Word file", "not JSON Lines", "hidden", "link"):
        assert reason in remarks


def test_a_word_file_that_lost_any_byte_is_read_or_refused(write, read):
    content, refused = word_file(), 0
    for place in range(0, len(content), 3):
        try:
            read(write("a.docx", content[:place] + content[place + 1 :]))
        except InputError:
            refused += 1
    assert refused > 100


def test_a_long_document_is_cut_and_says_so(write, read, summary):
    [event] = read(write("log.txt", "valve\n" * MAX_TEXT_LENGTH))
    assert len(event["text"]) == MAX_TEXT_LENGTH
    assert "text cut" in summary.remarks()[0]


def test_a_folder_with_nothing_usable_is_an_error_that_says_why(write, read, tmp_path):
    write("notes.txt", "valves")
    with pytest.raises(InputError, match=r"found no events.*--user"):
        read(tmp_path, user=None)


def test_files_that_unfold_without_end_are_skipped_and_the_next_is_read(
    write, read, summary, tmp_path, monkeypatch
):
    monkeypatch.setattr(confined, "BASE_BYTES", 120 << 20)
    squeezer = zlib.compressobj(1)
    stream = b"".join(squeezer.compress(b" " * (10 << 20)) for _ in range(15)) + squeezer.flush()
    inflating = b"<</Filter/FlateDecode/Length %d>> stream\n%s\n" % (len(stream), stream)
    write("a.pdf", PDF[: PDF.index(b"<</Length")] + inflating + PDF[PDF.index(b"endstream") :])
    with zipfile.ZipFile(tmp_path / "b.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "<a>" * 3_000_000)
    write("c.pdf", PDF)
    assert [event["text"] for event in read(tmp_path)] == ["Solar panel"]
    assert "it unfolds into far more" in summary.report()
    assert "the Word file is damaged" in summary.report()


def test_importing_a_folder_again_withdraws_what_has_left_it(write, read, tmp_path):
    def versions(**options):
        events = read(tmp_path, remember=True, **options)
        return [(e["file"], e["time"] - time, e["public"], "deleted" in e) for e in events]

    path = write("a.txt", "valves")
    os.utime(path, (time := 1_767_312_000, time))
    assert versions(public=True) == versions(public=True) == [("a.txt", 0, True, False)]
    assert versions() == [("a.txt", 1, False, False)]
    moved = path.rename(tmp_path / "b.txt")
    assert versions() == versions() == [("b.txt", 0, False, False), ("a.txt", 1, False, True)]
    moved.rename(path)
    assert versions() == [("a.txt", 2, False, False), ("b.txt", 0, False, True)]
