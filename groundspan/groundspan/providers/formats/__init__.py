"""Requests and replies as each API writes them, in plain JSON. A client and a batch file both use them."""
