"""What a CI job needs: formats for its tools, thresholds, and a baseline."""
