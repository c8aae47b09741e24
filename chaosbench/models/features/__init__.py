"""What a regressor reads: maps of an encoded window, some with a state of their own."""
