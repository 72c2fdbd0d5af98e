import pytest
from msgspec.structs import replace

from vrworkbench.errors import InputError
from vrworkbench.transport.invitation import (
    Keys,
    listening_endpoint,
    reachable_endpoint,
    read_invitation,
    write_invitation,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "invitation.toml"


@pytest.fixture
def address(path):
    made = replace(Keys("guest").address("tcp://127.0.0.1:7800", "guest"), source=str(path))
    write_invitation(path, made, "guest")
    return made


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_invitation_survives_a_windows_editor(path, address, encoding):
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert read_invitation(path) == address


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("tcp://127.0.0.1:7800", "ipc:///tmp/socket", "tcp://HOST:PORT"),
        (":7800", ":78000", "tcp://HOST:PORT"),
        ('secret = "', 'secret = "x', "secret is damaged"),
        ('secret = "', "secret = ", "not valid TOML"),
        ("server_key", "# server_key", '"server_key" is missing'),
        ("format = 1", "format = 2", "Update vrworkbench"),
        ("format = 1", "[[part]]", "this is a scene"),
    ],
)
def test_a_damaged_one_is_explained_without_showing_the_secret(path, address, old, new, words):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError) as caught:
        read_invitation(path)
    assert words in str(caught.value)
    assert address.secret[5:25] not in str(caught.value)


@pytest.mark.parametrize("key", ["~" * 40, "#" * 40, "é" * 40])
def test_forty_characters_are_not_always_a_key(path, address, key):
    path.write_text(path.read_text().replace(address.secret, key), encoding="utf-8")
    with pytest.raises(InputError, match="secret is damaged"):
        read_invitation(path)


def test_where_to_listen():
    typed = ("127.0.0.1", "7800", ":7800", "*", "tcp://0.0.0.0:0", "[::1]:80")
    ends = ("127.0.0.1:*", "127.0.0.1:7800", "127.0.0.1:7800", "0.0.0.0:*", "0.0.0.0:*", "[::1]:80")
    assert [listening_endpoint(text) for text in typed] == [f"tcp://{end}" for end in ends]
    assert "0.0.0.0" not in reachable_endpoint("tcp://0.0.0.0:7800")
    with pytest.raises(InputError, match="HOST:PORT"):
        listening_endpoint("127.0.0.1:99999")
