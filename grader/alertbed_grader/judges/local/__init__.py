"""The local judge: an open entailment model, shown only what a report asserts in its own words."""
