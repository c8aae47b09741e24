"""Equations with named states and parameters: as text, from Python, and bound to a record."""
