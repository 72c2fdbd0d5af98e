"""MinVR's data index: elements inherit settings from those around them, and may be links to others."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from vrworkbench.site.importing.elements import MAX_DEPTH, Element

MAX_ENTRIES = 100_000


@dataclass(eq=False)
class Entry:
    """`element` gives its value and attributes; for a link, that is the element linked to."""

    name: str
    element: Element
    parent: "Entry | None" = None
    children: list["Entry"] = field(default_factory=list)
    named: dict[str, "Entry"] = field(default_factory=dict)  # as in MinVR, the last of a name counts

    def chain(self) -> Iterator["Entry"]:
        """Itself and all that enclose it, outwards."""
        entry: Entry | None = self
        while entry:
            yield entry
            entry = entry.parent

    def walk(self) -> Iterator["Entry"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, name: str) -> "Entry | None":
        return next(
            (entry.named[name.casefold()] for entry in self.chain() if name.casefold() in entry.named), None
        )

    def text(self, name: str) -> str:
        found = self.find(name)
        return found.element.text.strip() if found else ""

    def numbers(self, name: str, count: int) -> list[float] | None:
        if (found := self.find(name)) is None:
            return None
        element, owner = found.element, found.parent.name if found.parent else ""
        text = (
            element.text.replace(element.get("separator"), ",") if element.get("separator") else element.text
        )
        return element.numbers(text.strip().strip("()"), f'in "{owner}"' if owner else "its value", count)

    def number(self, name: str) -> float | None:
        found = self.numbers(name, 1)
        return found[0] if found else None

    def kind(self, attribute: str) -> str:
        """Its type, which older files give in an element of its own."""
        older = self.named.get("type")
        return self.element.get(attribute) or (older.element.text.strip() if older else "")


def build_index(root: Element) -> tuple[Entry, list[Element]]:
    """The tree with its links filled in, and those links that lead out of the file."""
    plain = _copy(root, "", None)
    originals = {entry.element: entry for entry in plain.walk()}
    broken: list[Element] = []
    count = 0

    def expand(element: Element, name: str, parent: Entry | None, depth: int) -> list[Entry]:
        nonlocal count
        count += 1
        if depth > MAX_DEPTH or count > MAX_ENTRIES:
            raise element.error(f"links lead in a circle, or make over {MAX_ENTRIES:,} entries. Remove one.")
        if link := element.get("linknode") or element.get("linkcontent"):
            target = _resolve(plain, originals[element], link)
            if target is None:
                broken.append(element)
            elif element.get("linknode"):
                return expand(target.element, name, parent, depth + 1)
            else:
                children = target.element.children
                return [entry for child in children for entry in expand(child, child.tag, parent, depth + 1)]
        entry = Entry(name, element, parent)
        for child in element.children:
            entry.children += expand(child, child.tag, entry, depth + 1)
        entry.named = {child.name.casefold(): child for child in entry.children}
        return [entry]

    return expand(root, "", None, 0)[0], broken


def _copy(element: Element, name: str, parent: Entry | None) -> Entry:
    entry = Entry(name, element, parent)
    entry.children = [_copy(child, child.tag, entry) for child in element.children]
    entry.named = {child.name.casefold(): child for child in entry.children}
    return entry


def _resolve(root: Entry, link: Entry, path: str) -> Entry | None:
    for start in [root] if path.startswith("/") else link.chain():
        found: Entry | None = start
        for step in filter(None, path.split("/")):
            found = found.named.get(step.casefold()) if found else None
        if found and found is not link:
            return found
    return None
