"""What a plug-in imports: `checks`, `dialects` or `adapters`. docs/extending.md shows each."""
