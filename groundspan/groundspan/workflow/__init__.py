"""The files of the loop: what `observe` and `draft` write, `validate` marks and `compare` reads."""
