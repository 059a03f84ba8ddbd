"""The model tier: a local entailment model weighs the claims that the rules left open."""
