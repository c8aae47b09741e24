"""Users' files and arrays, as a Series: format -> Table -> time axis -> even grid -> gaps."""
