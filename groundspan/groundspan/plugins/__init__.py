"""What a plug-in imports: `checks`, `dialects` or `adapters`. examples/plugin shows each."""
