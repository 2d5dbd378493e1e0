"""Draws the demo's picture with the standard library alone: a sunset over hills, with rings that show a blur's reach.

Usage: sample_image.py OUTPUT.png
"""

import math
import struct
import sys
import zlib
from pathlib import Path

WIDTH, HEIGHT = 1280, 720
SUN_X, SUN_Y, SUN_RADIUS = 820, 270, 190

Colour = tuple[int, int, int]
HILLS: list[tuple[Colour, list[float]]] = [
    (colour, [top + 35 * math.sin(x / length + top) + 12 * math.sin(x * 3.1 / length) for x in range(WIDTH)])
    for colour, top, length in [((25, 20, 55), 640, 210), ((70, 35, 90), 560, 150), ((130, 60, 115), 480, 110)]
]


def colour_at(x: int, y: int) -> Colour:
    for colour, ridge in HILLS:
        if y > ridge[x]:
            return colour
    distance = math.hypot(x - SUN_X, y - SUN_Y)
    if distance < SUN_RADIUS:
        ring = math.cos(distance**2 / 260)
        return round(245 + 10 * ring), round(168 + 72 * ring), round(110 + 60 * ring)
    return 40 + 215 * y // HEIGHT, 50 + 110 * y // HEIGHT, 140 - 40 * y // HEIGHT


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def main() -> None:
    rows = b"".join(b"\0" + bytes(value for x in range(WIDTH) for value in colour_at(x, y)) for y in range(HEIGHT))
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    Path(sys.argv[1]).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


if __name__ == "__main__":
    main()
