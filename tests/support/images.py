"""Small images of any stated size, as MCP blocks. Only the PNG has pixels."""

import base64
import struct
import zlib


def png(width=1, height=1, padding=0):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    comment = chunk(b"tEXt", b"Comment\0" + b"x" * padding)
    return b"\x89PNG\r\n\x1a\n" + header + comment + pixels + chunk(b"IEND", b"")


def jpeg(width=1, height=1):
    # The first segment holds a thumbnail's frame, which is not the image's.
    exif = b"\xff\xe1\x00\x0b" + struct.pack(">HHBHH", 0xFFC0, 11, 8, 9999, 9999)
    frame = struct.pack(">HHBHH", 0xFFC2, 11, 8, height, width) + b"\x01\x01\x11\x00"
    return b"\xff\xd8" + exif + frame + b"\xff\xd9"


def gif(width=1, height=1):
    return b"GIF89a" + struct.pack("<HH", width, height) + b"\0\0\0;"


def _webp(kind, data):
    return (
        b"RIFF"
        + struct.pack("<I", len(data) + 12)
        + b"WEBP"
        + kind
        + struct.pack("<I", len(data))
        + data
    )


def webp_lossy(width=1, height=1):
    return _webp(b"VP8 ", b"\0\0\0\x9d\x01\x2a" + struct.pack("<HH", width, height))


def webp_lossless(width=1, height=1):
    return _webp(b"VP8L", b"\x2f" + struct.pack("<I", width - 1 | height - 1 << 14))


def webp_extended(width=1, height=1):
    sides = b"".join((side - 1).to_bytes(3, "little") for side in (width, height))
    return _webp(b"VP8X", bytes(4) + sides)


def block(data, label="image/png"):
    return {"type": "image", "mimeType": label, "data": base64.b64encode(data).decode()}
