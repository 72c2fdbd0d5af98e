import pytest

from vrworkbench.errors import InputError
from vrworkbench.protocol.commands import FreezeHeld, Grab, MoveHand, Release
from vrworkbench.scene.hands import read_hands, write_hands
from vrworkbench.tools.scripted import ScriptedHands

HANDS = """\
time,hand,x,y,z,qx,qy,qz,qw,grip,part,springs,attach,action
0,left,0.1,0,0.25,0,0,0,1,0,,,,
0.5,left,0.1,0,0.25,0,0,0,1,1,Gehäuse,2,mass,
1.5,left,0.1,0,0.5,0,0,1,0,0,,,,freeze
0.25,right,-0.1,0,0,0,0,0,1,1,,,,
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "hands.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_hands(tmp_path / "hands.csv", ["Gehäuse"])

    return read


def test_rows_become_the_commands_of_a_live_hand(read):
    rows = read(HANDS)
    script = ScriptedHands(rows)
    assert script.due(0.2) == [MoveHand("left", rows[0].pose), MoveHand("left", rows[2].pose, 0.5)]
    assert script.due(0.25) == [MoveHand("right", rows[1].pose), Grab("right", rows[1].pose)]
    assert script.due(1) == [
        Grab("left", rows[2].pose, "Gehäuse", 2, "mass"),
        MoveHand("left", rows[3].pose, 1),
    ]
    assert script.due(script.duration) == [FreezeHeld("left"), Release("left")]
    assert script.finished


@pytest.mark.parametrize(
    "saved",
    [
        HANDS.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        HANDS.replace(",", "\t").encode("utf-16"),
        ("Trial 3,,,\n,,,\n" + HANDS + ",,,\n\n").encode("utf-8-sig"),
        HANDS.replace("time,hand,x", "Time, Hand, X").replace("1,1,", "1,TRUE,"),
    ],
    ids=["german excel", "unicode text", "title", "typed"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    assert read(saved) == read(HANDS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5,", "0.4,", 'line 4: time runs backwards for hand "left", from 0.5 to 0.4'),
        ("0,left,0.1", "0,left,NaN", 'line 2: column "x"'),
        ("0,0,1,0,0,", "0,0,0,0,0,", "line 4: qx, qy, qz, qw is not a rotation"),
        ("1,1,Geh", "1,2,Geh", 'line 3: grip is "2"'),
        ("Gehäuse", "Gehause", 'line 3: unknown part "Gehause"'),
        (",2,mass", ",5,mass", "Use one of: 1, 2, 3, 4, 8."),
        ("freeze", "melt", 'line 4: unknown action "melt"'),
        ("freeze", "force", 'line 4: "force" needs two parts'),
        ("mass,", "mass,force", 'line 3: "force" needs two parts'),
        (",right,", ",,", 'line 5: column "hand" is empty'),
        (",grip", ",grab", 'no column "grip"'),
        (",springs", ",sprigs", 'unknown column "sprigs"'),
    ],
)
def test_an_error_names_the_file_and_the_line(read, old, new, message):
    with pytest.raises(InputError, match=r"hands\.csv: ") as caught:
        read(HANDS.replace(old, new))
    assert message in str(caught.value)


def test_written_rows_read_back(read, tmp_path):
    rows = read(HANDS.replace("right", "=right"))
    write_hands(rows, tmp_path / "copy.csv")
    assert read_hands(tmp_path / "copy.csv") == rows


HEADER = "time,hand,x,y,z,qx,qy,qz,qw,grip\n"


@pytest.mark.parametrize(
    ("given", "hands"),
    [
        ([(0, "Right"), (1, "right"), (2, '" right "'), (3, "RIGHT")], ["right"] * 4),
        ([(0, "left"), (2, "left"), (1, "Left")], ["left"] * 3),
        ([(0, "A"), (0, "a"), (1, "a"), (2, "A")], ["A", "a", "a", "A"]),
        ([(0, "a"), (0, "a "), (1, "a"), (1, "a ")], ["a", "a (2)", "a", "a (2)"]),
        ([(0, " a"), (1, " a"), (0, '"a"'), (2, "a  ")], ["a", "a (2)", "a", "a"]),
        ([(0, "a"), (1, " a"), (1, " a"), (2, "a ")], ["a"] * 4),
        ([(0, "right"), (1, "right 2")], ["right", "right 2"]),
    ],
)
def test_names_that_differ_in_case_or_spaces_are_one_hand_unless_their_rows_coincide(tmp_path, given, hands):
    (tmp_path / "hands.csv").write_text(
        HEADER + "".join(f"{t},{name},{x},0,0,0,0,0,1,0\n" for x, (t, name) in enumerate(given))
    )
    assert [row.hand for row in read_hands(tmp_path / "hands.csv")] == hands


def test_a_stray_space_where_the_grip_changes_makes_no_second_hand(tmp_path):
    (tmp_path / "hands.csv").write_text(f"{HEADER}1,a,0,0,0,0,0,0,1,0\n1, a ,0,0,0,0,0,0,1,1\n")
    assert [row.hand for row in read_hands(tmp_path / "hands.csv")] == ["a", "a"]


@pytest.mark.parametrize(
    ("count", "last", "words"),
    [(2_000_001, 0, "limit of 2,000,000 rows"), (200_000, 90_000, "line 200001: time")],
)
def test_an_over_long_file_is_refused_before_its_rows_are_read(tmp_path, monkeypatch, count, last, words):
    row = ",a,0,0,0,0,0,0,1,0\n"
    (tmp_path / "hands.csv").write_text(HEADER + f"0{row}" * (count - 1) + f"{last}{row}")
    monkeypatch.setattr("vrworkbench.files.tables.find_table", None)
    with pytest.raises(InputError, match=words):
        read_hands(tmp_path / "hands.csv")
