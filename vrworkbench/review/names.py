"""What the names of parts and groups tell, where their shapes cannot."""

import re


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(patterns)})(?![a-z])")


def _numbered(din: str, iso: str) -> str:
    """For a part that is named by its standard."""
    return rf"(din ?({din})|iso ?({iso}))(?!\d)"


_BEARING = _words("bearing", r"\w*lager", "roulement", "rodamiento")
_BOUGHT = _words(
    *(r"(gear|servo|stepper)?motor", "moteur", "servo", "stepper", "nema", "solenoid", "encoder"),
    *("potentiometer", "microswitch", "castor", "caster", "pcba?", "arduino", "raspberry"),
)
# What is named after a bought part, but is the designer's own.
_NOT_BOUGHT = _words(
    *("mount(ing)?", "holder", "bracket", "housing", "block", "cover", "plate", "support", "clamp", "frame"),
    *("seat", "carrier", "arm", "stand", "case", "drive", "and", "with", "halter(ung)?", "bock", "gehäuse"),
)
_OF_BOUGHT = _words(
    *("shaft", "axle", "spindle", "pulley", "coupl(ing|er)", "adapter", "adaptor", "flange", "hub", "cap"),
    *("base", "guard", "linkage", "lever", "slide", "cradle", "pod", "tray", "side", "end", "welle"),
)
_WELDED = _words("weld(ed|ment|ing)?", "brazed", "riveted", r"schwei(ss|ß)\w*", "soudée?", "soldad[oa]")
_CAST_IN = _words(
    "(threaded|brass|heat set|moulded|molded|cast in|melt) ?(in )?inserts?",
    *("heat set nuts?", "gewindeeinsatz", "helicoil"),
)
_THREAD = re.compile(r"(threads?|gewinde)[ \d]*")
_RIVET_NUMBER = _numbered(
    din="124|302|66[012]|67[45]|733[789]|7340", iso="1051|1458[89]|1597[3-9]|1598[0-4]|1658[2-5]"
)
_RIVET = _words("(pop|blind)?rivets?", r"\w*niet(en?)?", "remaches?", _RIVET_NUMBER)
_SPLIT_PIN = _words("(split|cotter) ?pins?", "splint", "goupille fendue", _numbered(din="94", iso="1234"))
_NOT_RIVET = _words("nut", "plate", "gun", "tool", "holder", "bracket", "jig")
_SOFT_STUFF = _words(
    *("rubber", "tpu", "silicone", "foam", "nbr", "fkm", "viton", "epdm", "nitrile"),
    "(pu|pur|pvc|polyurethane|vinyl) tub(e|ing)",
)
_HOSE = _words("hose", "grommets?", "schlauch")
# What follows it is another part, as in "collar for spring".
_PREPOSITION = re.compile(
    r"(?<=\w) (for|with|without|behind|under|over|above|below|between|against|of|on|für|mit|ohne|pour) "
)
_CIRCLIP = _words(
    *("(cir|e |c )clips?", "(snap|retaining|piston) ?rings?", "seeger", "sicherungsring"),
    _numbered(din="47[12]|6799|7993|98[34]", iso="464"),
)
_RETAINING = _words("retaining ?rings?")
_SEAL = _words(
    "gaskets?", "seals?", r"\w*dicht(ung|ring)", _numbered(din="376[01]|3771", iso="3601|6194"), "as ?568"
)
_SOFT_THING = _words(
    *(_CIRCLIP.pattern, _SEAL.pattern, _HOSE.pattern, "r clips?", "(o|x|seal|sealing) ?rings?"),
    *("springs?", r"\w*feder", "belts?", "tyres?", "tires?"),
)
_WASHER = _words(
    "(spring|lock|wave|belleville|split) ?washers?",
    "belleville",
    "federring",
    _numbered(din="12[78]|137|2093|679[678]|7980", iso="10670"),
)
_SPRING = _words("springs?", r"\w*feder", _WASHER.pattern)
_NOT_SOFT = _words(
    *("seat", "holder", "housing", "cover", "plate", "cap", "link", "guide", "retainer", "pulley"),
    *("tensioner", "carrier", "pin", "bolt", "screw", "nut", "clamp", "bracket", "passfeder"),
    *("barb", "ferrule", "nipple", "fitting", "connector", "adapter", "tail", "arm", "rod", "bar", "lid"),
    *("hub", "box", "cup", "rim", "jig", "lug", "eye", "peg", "mou?ld", "cutter", "labyrinth"),
)
# Any other word after it names the thing itself, as in "belt guard".
_QUALIFIER = re.compile(
    r"\w{0,3}|\w*\d\w*|front|rear|back|left|right|upper|lower|inner|outer|bottom|small|large|long|short|main"
    r"|internal|external|compression|tension|extension|torsion|radial|rings?|washer|clip|strip|viton|epdm"
    r"|nitrile|standard|inlet|outlet|supply|return|drain|default|copy|part|solid|mirror(ed)?|compressed|installed|closed|open|type|size"
)
_METAL = _words(
    *("steel", "stainless", "brass", "bronze", "iron", "alumini?um", "metal", "weld(ed)?", "stahl"),
    *("copper", "wire"),
)
_LEVER = _words(
    *("lever", "switch", "toggle", "latch", "catch", "hasp", "pawl", "trigger", "selector", "flap", "door"),
    *("(thumb ?turn|turn ?button)", "(valve|t|tee) ?handle", r"\w*hebel", "riegel", "levier", "palanca"),
)
_CRANK = _words("crank", r"\w*kurbel")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()


def _after(found: re.Match[str]) -> str:
    return next(iter(found.string[found.end() :].split()), "")


def says_welded(name: str) -> bool:
    return bool(_WELDED.search(_plain(name)))


def says_bought(name: str) -> bool:
    found = [*_BOUGHT.finditer(name := _plain(name)), *_BEARING.finditer(name)]
    own = _NOT_BOUGHT.search(name) or any(_OF_BOUGHT.fullmatch(_after(each)) for each in found)
    return bool(found) and not own


def says_bearing(name: str) -> bool:
    return bool(_BEARING.search(name := _plain(name))) and not _BOUGHT.search(name)


def says_insert(name: str) -> bool:
    return bool(_CAST_IN.search(_plain(name)))


def says_thread(name: str) -> bool:
    return bool(_THREAD.fullmatch(_plain(name)))


def says_rivet(name: str) -> bool:
    return bool(_RIVET.search(name := _plain(name))) and not _NOT_RIVET.search(name)


def says_split_pin(name: str) -> bool:
    return bool(_SPLIT_PIN.search(_plain(name)))


def says_circlip(name: str) -> bool:
    return bool(_CIRCLIP.search(_plain(name)))


def says_retaining(name: str) -> bool:
    """A solid ring that holds a lens or a bearing is called so too."""
    return bool(_RETAINING.search(_plain(name)))


def says_flexible(name: str) -> bool:
    things = _SOFT_THING.finditer(name := _PREPOSITION.split(_plain(name))[0])
    soft = (
        _SOFT_STUFF.search(name)
        or _WASHER.search(name)
        or any(_QUALIFIER.fullmatch(_after(each)) for each in things)
    )
    return bool(soft) and not _NOT_SOFT.search(name)


def says_rubber(name: str) -> bool:
    return bool(_SOFT_STUFF.search(name := _plain(name)) or _HOSE.search(name))


def says_spring(name: str) -> bool:
    return bool(_SPRING.search(_plain(name)))


def says_seal(name: str) -> bool:
    return bool(_SEAL.search(_plain(name)))


def says_washer(name: str) -> bool:
    return bool(_WASHER.search(_plain(name)))


def says_metal(name: str) -> bool:
    return bool(_METAL.search(_plain(name)))


def says_lever(name: str) -> bool:
    name = _PREPOSITION.split(_plain(name))[0]
    named = any(_QUALIFIER.fullmatch(_after(each)) for each in _LEVER.finditer(name))
    return named and not _CRANK.search(name)
