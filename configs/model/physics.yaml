# Baseline: the imperfect physical model, uncorrected.
_target_: physics
hybrid: true
