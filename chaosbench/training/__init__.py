"""Trainers: a file per way of fitting weights. torch is imported only when one needs it."""
