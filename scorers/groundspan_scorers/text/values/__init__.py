"""Finds amounts, dates, identifiers and other values in a text."""
