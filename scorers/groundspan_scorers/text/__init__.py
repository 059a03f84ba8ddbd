"""Reads a message once: into blocks, sentences and clauses, with their polarity, mood, values and citations.

Patterns live here and in `evidence/` and `effects/`; words live in `languages/`, one file a language.
"""
