"""The investigator that needs no model. It follows the evidence from the subject of the alert."""
