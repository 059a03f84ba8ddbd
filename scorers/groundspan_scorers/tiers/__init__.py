"""The tiers above the rules: a local entailment model, and a judge behind an endpoint."""
