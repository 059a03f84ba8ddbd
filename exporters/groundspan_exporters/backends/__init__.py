"""The backends that results can be forwarded to. Each module makes a function that tries one batch once."""
