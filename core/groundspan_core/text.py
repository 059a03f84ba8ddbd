"""Plain text: cut to a length, or read as a person saved it."""

import json


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def saved_text(data: bytes, errors: str = "strict") -> str:
    """A file in UTF-8, UTF-16 (as PowerShell saves) or UTF-32, without its mark, and with plain line ends."""
    return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n").replace("\r", "\n")
