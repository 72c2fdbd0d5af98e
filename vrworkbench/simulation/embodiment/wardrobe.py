"""The characters that avatars can wear: the scene's, and those that people send in piece by piece."""

from vrworkbench.errors import InputError, unknown
from vrworkbench.geometry.character import MAX_PACKED_BYTES, unpack
from vrworkbench.protocol.avatars import PIECE_BYTES, CharacterAdded, SendCharacter
from vrworkbench.protocol.events import Event
from vrworkbench.scene import mesh_store
from vrworkbench.scene.avatars import BUILT_IN, MAX_CHARACTERS
from vrworkbench.simulation.extension import Core

MAX_SENT_BYTES = 256 * 2**20  # by everyone together, while the scene is open


class Wardrobe:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.characters = {each.name: each for each in core.scene.avatars.characters}
        self._arriving: dict[str, tuple[str, bytearray]] = {}  # by person
        self._kept_bytes = 0

    def check(self, character: str) -> None:
        if character not in ("", BUILT_IN, *self.characters):
            named = [name for name in self.characters if not mesh_store.is_digest(name)]
            raise InputError(unknown("character", character[:80], [*named, BUILT_IN]))

    def forget(self, person: str) -> None:
        self._arriving.pop(person, None)

    def receive(self, sent: SendCharacter) -> None:
        """The first piece of a character that is refused gets the notice, and the rest are dropped."""
        if sent.offset == 0:
            self.forget(sent.person)
            if sent.digest not in self.characters:
                self._admit(sent)
        digest, content = self._arriving.get(sent.person, ("", bytearray()))
        if not digest or (digest, len(content)) != (sent.digest, sent.offset):
            return
        content += sent.piece[:PIECE_BYTES]
        if len(content) >= min(sent.size, MAX_PACKED_BYTES):
            self.forget(sent.person)
            self._keep(digest, bytes(content))

    def catch_up(self) -> list[Event]:
        known = {each.name for each in self._core.opening.avatars.characters}
        return [CharacterAdded(name) for name in self.characters if name not in known]

    def _admit(self, sent: SendCharacter) -> None:
        if not (mesh_store.is_digest(sent.digest) and 0 < sent.size <= MAX_PACKED_BYTES):
            raise InputError(f"A character may take {MAX_PACKED_BYTES // 2**20} MiB. Use a lighter one.")
        arriving = MAX_PACKED_BYTES * len(self._arriving)
        if (
            len(self.characters) >= 2 * MAX_CHARACTERS
            or self._kept_bytes + arriving + sent.size > MAX_SENT_BYTES
        ):
            raise InputError("This scene has as many characters as it can take. Wear one that it has.")
        self._arriving[sent.person] = (sent.digest, bytearray())

    def _keep(self, digest: str, content: bytes) -> None:
        try:
            unpack(content)
        except ValueError as error:
            raise InputError(f"The character that was sent is damaged ({error}). Send another.") from None
        mesh_store.keep(digest, content, "The character that was sent")
        self._kept_bytes += len(content)
        self.characters[digest] = mesh_store.local_character(digest, digest, "character")
        self._core.events.append(CharacterAdded(digest))
