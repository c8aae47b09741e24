# Baseline: the training mean, for ever.
_target_: climatology
