"""Maps from features to labels, and how they are fitted."""
