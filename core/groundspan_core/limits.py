"""How much input is accepted. Each limit lies well above real use, and input past it is refused at once."""

MAX_DOCUMENT_BYTES = 256 * 2**20
"""One line, protobuf message, or JSON document of many lines. A file of lines may be any size."""

MAX_EXPANSION = 500
"""How many times its own size a compressed input may grow to, beyond FREE_EXPANSION_BYTES."""

FREE_EXPANSION_BYTES = 64 * 2**20

MAX_FAULTS_IN_A_ROW = 100_000
"""After so many faults with no record between them, the rest of an input is not read."""

MAX_NESTING = 128
"""Levels of JSON. A deeper record is refused; a deeper tool result is kept as text."""

MAX_SPANS_PER_RUN = 200_000
"""Later spans are left out, and the run has a gap."""

MAX_REPR_CHARS = 4 * 2**20
"""A longer Python repr is kept as text, since Python's parser needs about 100 times its size."""
