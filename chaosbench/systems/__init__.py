"""Where series come from: a file per system. Systems know nothing of models."""
