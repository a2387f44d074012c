"""What the providers' blocks need to know of an image, a recording or a file."""

from __future__ import annotations

from base64 import b64encode

from ..content import Media

PDF = "application/pdf"
IMAGE_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
_ALIASES = {
    "image/jpg": "image/jpeg",
    "audio/mp3": "audio/mpeg",
    "audio/wave": "audio/wav",
    "audio/x-wav": "audio/wav",
    "audio/x-m4a": "audio/mp4",
}
_TEXT_ENDINGS = ("/json", "+json", "/xml", "+xml", "/yaml")


def media_type(part: Media) -> str:
    """The usual spelling of the part's media type, without its parameters."""
    name = part.media_type.partition(";")[0].strip().lower()
    return _ALIASES.get(name, name)


def plain_text(part: Media) -> str | None:
    """The text of a text file in UTF-8, or None for anything else."""
    name = media_type(part)
    try:
        is_text = name.startswith("text/") or name.endswith(_TEXT_ENDINGS)
        return part.data.decode("utf-8-sig") if is_text else None
    except UnicodeDecodeError:
        return None


def base64_text(data: bytes) -> str:
    return b64encode(data).decode()
