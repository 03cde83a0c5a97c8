"""Removes a JPEG's metadata without decoding it, so that not one pixel changes."""

import re

START, END = b"\xff\xd8", b"\xff\xd9"
SCAN, JFIF, ADOBE = 0xDA, 0xE0, 0xEE
# Baseline, extended and progressive frames, Huffman and quantisation tables, the restart interval, scans.
PICTURE_SEGMENTS = (0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDD, SCAN)
PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
PLAIN_ADOBE = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"
_MARKER = re.compile(b"\xff[^\x00\xd0-\xd7\xff]")  # Stuffed zeros and restarts belong to a scan's data.


def stripped(data: bytes) -> bytes | None:
    """The first picture in the file and nothing else, or None for a cut-off or unusual JPEG.

    Phones append previews, depth maps and video after the picture's end, so that goes too.
    """
    kept = [START]
    marker = _MARKER.search(data, len(START))
    while marker and marker[0] != END:
        start, kind = marker.start(), marker[0][1]
        end = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        payload = data[marker.end() + 2 : end]
        marker = _MARKER.search(data, end)
        if kind in PICTURE_SEGMENTS:
            kept.append(data[start : marker.start() if marker and kind == SCAN else end])
        # These two tell a decoder whether the channels are RGB or YCbCr. Only that much is kept.
        elif kind == JFIF and payload.startswith(b"JFIF\0"):
            kept.append(PLAIN_JFIF)
        elif kind == ADOBE and payload.startswith(b"Adobe") and len(payload) >= 12:
            kept.append(PLAIN_ADOBE + payload[11:12])
        elif kind < JFIF:
            return None
    return b"".join([*kept, END]) if marker else None
