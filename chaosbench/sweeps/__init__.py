"""Grids of runs: planned here, and executed by Hydra's launchers."""
