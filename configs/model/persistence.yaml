# Baseline: the last value, for ever.
_target_: persistence
