import csv
import io
import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vrworkbench.errors import LOG, InputError
from vrworkbench.files.table_writing import table_text, write_table
from vrworkbench.files.tables import parse_number, read_table

CLEAN = "x,y,z\n1.5,-2.25,3\n0.125,5,-6.5\n7,8.75,9\n"
VALUES = [[1.5, -2.25, 3], [0.125, 5, -6.5], [7, 8.75, 9]]
BODY = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


@pytest.fixture
def warnings():
    found = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: found.append(record.getMessage())
    LOG.addHandler(handler)
    yield found
    LOG.removeHandler(handler)


def xyz(table):
    return table.numbers(list(table.named("xyz").values())).tolist()


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", "   "),
    "quoted decimal commas": "".join(f'"{line}"\n'.replace(";", '","') for line in GERMAN.split()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Survey of 3 May, room 2.14\n\n" + CLEAN,
    "title padded by a spreadsheet": "Survey;;\n;;\n" + GERMAN,
    "title as wide as the table": "Lab,Date,Operator\n" + CLEAN,
    "title that starts with a number": "2024 survey, second try\n" + CLEAN,
    "title and no header": "Survey of the lab, second try\n" + BODY,
    "title over spaced columns": "Survey of the whole lab\n" + BODY.replace(",", " "),
    "many lines of metadata": "".join(f"setting {n},{n}\n" for n in range(9)) + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "order and case": "Z, x ,Y\n3,1.5,-2.25\n-6.5,0.125,5\n9,7,8.75",
    "no header": BODY,
    "no header, decimal commas": GERMAN.split("\n", 1)[1],
    "numpy's header": "# made by a script\n# x y z\n" + BODY.replace(",", " "),
    "comments": "# one, two\n" + CLEAN.replace("\n7", "\n# moved the table\n7"),
    "excel's hint": "sep=;\n" + GERMAN,
    "empty side columns": "".join(f",,{line},,\n" for line in CLEAN.split()),
    "repeated header": CLEAN.replace("\n7", "\n\ufeffX,Y,Z\n7"),
    "markdown": "".join(f"|{line}|\n" for line in CLEAN.replace(",", "|").split()).replace("z|", "z|\n|---|"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "wrapped heading": CLEAN.replace("x", '"x\n(m)"'),
    "notes": 'x,y,z,note\n1.5,-2.25,3,"a, b\nc"\n0.125,5,-6.5,"stray\n7,8.75,9,5" long\n',
    "numbered with #": "id,x,y,z\n" + "".join(f"#{n},{line}\n" for n, line in enumerate(BODY.split())),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, warnings, form):
    assert xyz(read(SAVED[form])) == VALUES
    assert not warnings


@pytest.mark.parametrize("heading", ["x (mm),y [cm],z/in", "x_mm,y in cm,z (inches)", "x,y,z\nmm,[cm],in"])
def test_stated_units_become_metres(read, heading):
    np.testing.assert_allclose(xyz(read(f"{heading}\n{BODY}")), np.multiply(VALUES, [0.001, 0.01, 0.0254]))


def test_in_and_m_at_the_end_of_a_name_are_not_units(read):
    table = read("x_in,y_m,z_out\n" + BODY)
    assert (table.header, table.units) == (("x_in", "y_m", "z_out"), ("", "", ""))


@pytest.mark.parametrize("header", ["x,y,z\n", ""])
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("row", ["1,,", "1,abc,def", "###,1,2", "#REF!,1,2", "nan,nan,nan", "1,2", "1,2,3,4"])
def test_a_damaged_row_is_named_wherever_it_is(read, header, place, row):
    lines = BODY.split()
    lines.insert(place, row)
    with pytest.raises(InputError, match=f"line {place + 1 + bool(header)}:"):
        xyz(read(header + "\n".join(lines)))


@pytest.mark.parametrize("line", ["Total,8.6,11.5", "Exported from the logger", "# 1,2,3"])
def test_a_footer_or_a_commented_row_is_left_out_aloud(read, warnings, line):
    assert xyz(read(CLEAN + line)) == VALUES
    assert "line 5" in warnings[0]


def test_numbered_columns_are_a_header(read, warnings):
    assert len(read("0,1,2,3,4,5\n" + "0.5,1,2,3,4,5\n" * 3).rows) == 3
    assert "line 1" in warnings[0]


@pytest.mark.parametrize("content", ["1,234;2.5;3\n4;5.25;6", "1.234;2,5;3\n4;5,25;6"])
def test_a_mark_that_may_group_thousands_is_refused(read, content):
    with pytest.raises(InputError, match=r"line 1: .*thousands"):
        xyz(read(content))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234", 1234),
        ("'2", 2),
        ("1,5E-3", 0.0015),
        ("1e999", None),
    ],
)
def test_numbers(cell, value):
    assert parse_number(cell) == value


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("x,y,z\n", "no rows"),
        (b"PK\x03\x04", "workbook"),
        ("x,y\n1,2", 'no column "z"'),
        ("x,y,z,x\n1,2,3,4", "twice"),
        ("x,y,z\n1,5,2,5,3,5", "semicolons"),
        ("1," * 300, "limit"),
        ("1" * 100_000, "characters"),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        xyz(read(content))


def test_a_mistyped_column_is_refused_and_a_foreign_one_is_mentioned(read, warnings):
    with pytest.raises(InputError, match='"prat"'):
        read("x,y,prat\n1,2,a").refuse_other_columns(["x", "y", "part"])
    read("x,y,notes\n1,2,a").refuse_other_columns(["x", "y", "part"])
    assert '"notes" is not read' in warnings[0]


@given(
    st.lists(st.lists(st.floats(-1e4, 1e4), min_size=3, max_size=3), min_size=1, max_size=6),
    st.sampled_from([",.", ";,", ";.", "\t,", "\t.", " .", " ,"]),
    st.sampled_from(["", "Run 7\n"]),
    st.booleans(),
)
def test_any_numbers_come_back(tmp_path_factory, values, marks, title, headed):
    rows = [list("xyz")] * headed + [[repr(value).replace(".", marks[1]) for value in row] for row in values]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(title + "\n".join(map(marks[0].join, rows)))
    assert xyz(read_table(path)) == values


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    names = ["=SUM(A1:A9)", "+1+1", "-x", "@a", "#3", "'=kept", 'a "b", c', "Gehäuse"]
    rows = [(name, -1.5, 2) for name in names]
    for name, number, _ in list(csv.reader(io.StringIO(table_text(("name", "x", "y"), rows))))[1:]:
        assert name[0] not in "=+-@"
        assert number == "-1.5"
    assert ";=" not in table_text(("name",), [("a;=1+1",)])
    write_table(tmp_path / "out.csv", ("name", "x", "y"), rows)
    assert read_table(tmp_path / "out.csv").texts(0) == names
