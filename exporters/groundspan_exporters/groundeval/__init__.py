"""The files that GroundEval writes, under its names and with its keys."""
