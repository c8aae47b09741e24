"""Records: their values, gaps, trials, inputs and clock, and how they are read and split."""
