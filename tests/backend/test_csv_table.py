import logging

import pytest

from motiondoor.batch import read_batch
from motiondoor.csv_table import read_table
from motiondoor.errors import FormatError


@pytest.fixture
def read_csv(tmp_path):
    def round_trip_csv(text, encoding="utf-8"):
        (tmp_path / "batch.csv").write_bytes(text.encode(encoding))
        return read_batch(tmp_path / "batch.csv")

    return round_trip_csv


@pytest.mark.parametrize(("encoding", "separator"), [("cp1252", ","), ("utf-16", "\t")])
def test_excel_encodings_are_read(read_csv, encoding, separator):
    (row,) = read_csv(f"prompt{separator}loop\r\na man\u2019s walk{separator}WAHR\r\n", encoding)
    assert (row.get_text("prompt"), row.parse_boolean("loop")) == ("a man\u2019s walk", True)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("duration", "seconds"),
        ("Seconds (s)", "seconds"),
        ("Duration [sec]", "seconds"),
        ("Duration (frames)", "frames"),
        ("Speed (m/s)", "speed"),
        ("Direction (°)", "direction"),
        ("Loop?", "loop"),
        ("Looping (y/n)", "loop"),
        ("inplace", "in_place"),
        ("Frame Rate", "fps"),
    ],
)
def test_header_variants_resolve_to_their_column(read_csv, title, name):
    assert read_csv(f"Prompt*,{title}\nwalk,1")[0].cells == {"prompt": "walk", name: "1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompt,Speed (km/h)\nwalk,5", "km/h.* must be m/s"),
        ("prompt,secnds\nwalk,5", "closest name is 'seconds'"),
        ("prompt,duration,secs\nwalk,5,6", "two columns"),
        ('prompt,name\n"walk,a\njump,b\n"bow" twice,c\nwave,d\n', "line 2 is never closed"),
    ],
)
def test_ambiguous_table_is_rejected(read_csv, text, message):
    with pytest.raises(FormatError, match=message):
        read_csv(text)


def test_unclosed_quote_is_reported_with_its_line(tmp_path):
    (tmp_path / "prompts.csv").write_text('prompt,name\nwalk,a\n"jump,b\nwave,c\n')
    with pytest.raises(FormatError, match="line 3 is never closed"):
        read_table(tmp_path / "prompts.csv", ("prompt",))


def test_ignored_columns_and_multiline_rows_are_logged(read_csv, caplog):
    with caplog.at_level(logging.WARNING):
        rows = read_csv('prompt,seconds,duration,Artist\n"walk,\nrun",2,3,Kim\n"bow" twice\n')
    assert [(row.line, row.parse_float("seconds")) for row in rows] == [(2, 2), (4, None)]
    assert "'duration', 'Artist'" in caplog.text
    assert "Lines 2 to 3" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        'prompt,seconds\n"walk, then run",2.5\n',
        "\ufeffPrompt;Seconds\r\nwalk, then run;2,5\r\n;\r\n",
        "My shots\n\n seconds \tPROMPT\n\n2.5\twalk, then run\n",
    ],
)
def test_spreadsheet_dialects_are_read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    rows = read_table(tmp_path / "table.csv", ("prompt",))
    assert [(row.get_text("prompt"), row.parse_float("seconds")) for row in rows] == [
        ("walk, then run", 2.5)
    ]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [(b"PK\3\4" + bytes(range(256)), "UTF-8"), (b"walk\nrun", "header")],
)
def test_unreadable_table_error_names_the_cause(tmp_path, content, expected_message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(FormatError, match=expected_message):
        read_table(tmp_path / "table.csv", ("prompt",))
