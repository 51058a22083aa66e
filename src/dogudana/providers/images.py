"""Which images a provider takes. One that it refuses fails every later request, too."""

import re
import struct
from base64 import b64decode
from collections.abc import Collection
from dataclasses import dataclass

from dogudana.core import JsonObject

_BASE64 = re.compile(r"[A-Za-z0-9+/]++={0,2}")
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MIB = 2**20

STILL_TYPES = ("image/png", "image/jpeg", "image/webp")
"""Those that every provider takes."""
ALL_TYPES = (*STILL_TYPES, "image/gif")


@dataclass(frozen=True, slots=True)
class ImageLimits:
    """Sizes are of the base64 text. `total` and `count` are for one request."""

    types: Collection[str]
    size: int
    total: int
    count: int
    side: int = 2**32
    crowd: int = 2**32
    """With more images than this, no side may pass `side_in_crowd`."""
    side_in_crowd: int = 2**32


ANTHROPIC = ImageLimits(ALL_TYPES, 5 * _MIB, 28 * _MIB, 100, 8000, crowd=20, side_in_crowd=2000)
BEDROCK = ImageLimits(ALL_TYPES, 5_000_000, 18 * _MIB, 20, 8000)
GEMINI = ImageLimits(STILL_TYPES, 9 * _MIB, 18 * _MIB, 3000)
OPENAI = ImageLimits(ALL_TYPES, 20 * _MIB, 45 * _MIB, 500)
NO_IMAGES = ImageLimits((), 0, 0, 0)


class ImageBudget:
    """Admits a request's images in order, so that a longer history never changes its prefix."""

    def __init__(self, limits: ImageLimits) -> None:
        self._limits = limits
        self._count = self._total = self._longest = 0

    def admit(self, block: JsonObject) -> JsonObject | None:
        """The block under the type that its bytes have. None if the provider would refuse it."""
        limits, data = self._limits, block.get("data")
        if not isinstance(data, str) or len(data) > min(limits.size, limits.total - self._total):
            return None
        if len(data) % 4 or not _BASE64.fullmatch(data):
            return None
        try:
            media_type, *sides = _header(b64decode(data))
        except (ValueError, struct.error):
            return None
        count, longest = self._count + 1, max(self._longest, *sides)
        side = limits.side if count <= limits.crowd else limits.side_in_crowd
        if media_type not in limits.types or count > limits.count or longest > side or 0 in sides:
            return None
        self._count, self._total, self._longest = count, self._total + len(data), longest
        return block | {"mimeType": media_type}


def _header(data: bytes) -> tuple[str, int, int]:
    """The media type and both sides, in pixels."""
    if data.startswith(b"\x89PNG\r\n\x1a\n") and b"IEND" in data:
        width, height = struct.unpack_from(">II", data, 16)
        return "image/png", width, height
    if data.startswith((b"GIF87a", b"GIF89a")):
        width, height = struct.unpack_from("<HH", data, 6)
        return "image/gif", width, height
    if data.startswith(b"\xff\xd8\xff"):
        return "image/jpeg", *_jpeg_sides(data)
    if data.startswith(b"RIFF") and data[8:15] == b"WEBPVP8":
        return "image/webp", *_webp_sides(data)
    raise ValueError("not an image")


def _jpeg_sides(data: bytes) -> tuple[int, int]:
    at = 2
    while True:
        marker, length = struct.unpack_from(">xBH", data, at)
        if marker in _JPEG_FRAMES:
            return struct.unpack_from(">HH", data, at + 5)
        if data[at] != 0xFF:
            raise ValueError("not a segment")
        at += 1 if marker == 0xFF else 2 + length


def _webp_sides(data: bytes) -> tuple[int, int]:
    if data[15:16] == b"L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if data[15:16] == b"X":
        wide, high = struct.unpack_from("3s3s", data, 24)
        return int.from_bytes(wide, "little") + 1, int.from_bytes(high, "little") + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF
