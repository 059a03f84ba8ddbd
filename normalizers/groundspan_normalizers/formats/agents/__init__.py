"""The logs that agents and evaluation harnesses keep. Each reader rewrites one as a `Transcript`."""
