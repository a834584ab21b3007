import io
import zipfile

import pytest

from tiecast.errors import InputError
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
    assert read(tmp_path / "deep" / ".." / "b.md") == [events[1]]


def test_what_cannot_be_read_is_skipped_with_its_reason(write, read, summary, tmp_path):
    write("good.txt", "valves")
    write("bad.pdf", "no")
    write("bad.docx", "no")
    write("old.txt", "café".encode("cp1252"))
    write("photo.jpg", b"\xff\xd8\xff")
    write(".git/notes.txt", "secret")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [event["text"] for event in read(tmp_path)] == ["valves"]
    remarks = "\n".join(summary.remarks())
    for reason in ("PDF is damaged", "Word file", "not UTF-8", "not JSON Lines", "hidden", "link"):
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
