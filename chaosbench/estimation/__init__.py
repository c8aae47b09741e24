"""What a record says before any model: its noise, drift, seasons and missing values."""
