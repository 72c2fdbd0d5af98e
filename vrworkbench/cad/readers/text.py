"""The text of mesh formats, whose names and comments come in any encoding."""

import codecs


def decode(data: bytes) -> str:
    """Never fails, since numbers read the same in every encoding. Line ends become line feeds."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32", "replace")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif len(data) > 40 and all(data[0:40:2]) and not any(data[1:40:2]):
        text = data.decode("utf-16-le", "replace")
    elif len(data) > 40 and all(data[1:40:2]) and not any(data[0:40:2]):
        text = data.decode("utf-16-be", "replace")
    else:
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
