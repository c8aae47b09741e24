"""Forecasters: a file per learner, the baselines, and the one closed-loop rollout."""
