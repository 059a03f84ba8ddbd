"""How likely it is that a claim, and an answer, is unsupported: features, their weights, and a severity."""
