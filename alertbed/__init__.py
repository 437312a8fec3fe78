"""A test bed that tells you whether an AI alert investigator can be trusted."""
