"""Questions about a series or a map: a file per algorithm."""
