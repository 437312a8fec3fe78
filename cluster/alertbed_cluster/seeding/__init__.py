"""Seeds a fault in the lab or in a cluster that the user names, and waits for its alert."""
