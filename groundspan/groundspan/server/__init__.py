"""`groundspan serve`: an OTLP receiver that stores, scores and counts runs."""
