import pytest

from tiecast.errors import InputError
from tiecast.streams.importers import blocks, source
from tiecast.streams.importers import event_files as files

DAY = 1_767_312_000  # 2026-01-02
CLEAN = "user,other,count,time\nann,josé,3,2026-01-02\nbob,ann,1200,2026-01-02 10:00\n"
TIES = [
    {"type": "tie", "time": DAY, "user": "ann", "other": "josé", "count": 3},
    {"type": "tie", "time": DAY + 36_000, "user": "bob", "other": "ann", "count": 1200},
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(";3;", ";3,0;"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("ann", '"ann"'),
        CLEAN.replace("user,other,count,time", " Source ,TARGET,Weight,Date"),
        CLEAN.replace("\n", ",\n\n,,,\n"),
        "sep=,\nMeetings by user, 2026\n\n" + CLEAN,
        CLEAN.replace("2026-01-02", "2026/1/2").replace("1200", "1.2E+03"),
        CLEAN.replace("2026-01-02", "02.01.2026"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("1200", "1\u202f200").replace("2026-01-02", "2-Jan-26"),
        CLEAN.replace("2026-01-02 10:00", "Fri Jan 02 2026 11:00:00 GMT+0100 (CET)"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_events(write, read, content):
    assert read(write("ties.CSV", content)) == TIES


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cy,ann,1,01/02/2026", "the date '01/02/2026' has two meanings; add --dates"),
        ("cy,ann,1,Jan 2026", "the date 'Jan 2026' is unclear"),
        ("cy,ann,1,2 Jan 2026 10:00 IST", "the date '2 Jan 2026 10:00 IST' is unclear"),
        ("cy,ann,1,46024", "the date '46024' is unclear"),
        ("cy,ann,1.000,2026-01-02", "the count '1.000'"),
        ("cy,ann,1,200,2026-01-02", "more cells than the header"),
        ("Total,,1203,", "`other` is empty"),
        ('"cy"x,ann,1,2026-01-02', "a stray quote"),
    ],
)
def test_a_doubtful_row_is_named_and_the_others_are_kept(write, read, caplog, row, cause):
    events = []
    with pytest.raises(InputError, match="left out 1 invalid record"):
        read(write("ties.csv", CLEAN.replace("bob,", f"{row}\nbob,")), into=events)
    assert events == TIES
    assert f"ties.csv:3: {cause}" in caplog.text


def test_an_unclosed_quote_says_how_many_lines_it_took(write, read):
    with pytest.raises(InputError, match=r"csv:2: a stray quote.*every line to 3"):
        read(write("ties.csv", CLEAN.replace("ann,j", '"ann,j')))


def test_a_table_in_a_folder_that_breaks_off_halfway_is_an_error(write, read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4_096)
    monkeypatch.setattr(files, "CHUNK_EVENTS", 10)
    monkeypatch.setattr(source, "ENCODING_SAMPLE_BYTES", 4_096)
    path = write("in/ties.csv", b"user,other\n" + b"ann,bob\n" * 9_000 + b"ann,jos\xe9\n")
    with pytest.raises(InputError, match=r"ties\.csv: it is not in one encoding"):
        read(path.parent)


def test_undated_ties_are_the_same_events_whenever_the_file_was_saved(write, read):
    assert read(write("ties.csv", "user,other\nann,bob\n")) == [
        {"type": "tie", "time": 0, "user": "ann", "other": "bob", "count": 1}
    ]


def test_profiles_leave_empty_cells_unsaid(write, read):
    content = 'Email;Role;Interests;Manager;Date\nann;Manager;"gas\xa0law; c++\0";;2026-01-02\n'
    assert read(write("staff.csv", content)) == [
        {
            "type": "profile",
            "time": DAY,
            "user": "ann",
            "role": "manager",
            "interests": ["gas law", "c++"],
        }
    ]


def test_bookmarks_honour_a_private_column(write, read):
    content = "url,tags,private\nhttps://a.example,gas|law,FALSE\nhttps://b.example,golf,TRUE\n"
    assert [(e["user"], e["public"], e.get("tags")) for e in read(write("links.csv", content))] == [
        ("me", True, ["gas", "law"]),
        ("me", False, None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ties.csv", "ann,bob\n", "ties need the columns user and other"),
        ("ties.csv", "user,other\n", "found no events"),
        ("ties.xlsx", b"PK\x03\x04", "the workbook is damaged"),
        ("takeout.zip", b"PK\x03\x04", "unpack it first"),
        ("Bookmarks", '{\n "checksum": "0",\n "roots": {}\n}', "export the bookmarks as HTML"),
    ],
)
def test_an_unusable_table_names_the_cause(write, read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, content))


@pytest.mark.parametrize(
    ("order", "date"), [("day-first", "2/1/26"), ("month-first", "01/02/2026")]
)
def test_the_user_settles_a_date_with_two_meanings(write, read, order, date):
    assert read(write("ties.csv", CLEAN.replace("2026-01-02", date)), date_order=order) == TIES


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łukasz Żółć", "cp1250"), ("Иван Петров", "cp1251"), ("山田たろう", "cp932")],
)
def test_excels_other_code_pages_are_read_and_named(write, read, summary, name, encoding):
    [tie] = read(write("ties.csv", f"user,other\nann,{name}\n".encode(encoding)))
    assert tie["other"] == name
    assert "1 read as " in summary.report()


def test_a_mail_log_gives_the_same_events_when_saved_with_other_dates(write, read):
    content = "date,from,to,subject\n2026-01-25,ann,bob; cy,Valve\n"
    [event] = read(write("a.csv", content))
    assert read(write("b.csv", content.replace("2026-01-25", "25.1.2026"))) == [event]
    assert (event["type"], event["recipients"]) == ("email", ["bob", "cy"])
