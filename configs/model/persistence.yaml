# Baseline: the last value, for ever.
_target_: chaosbench.models.baselines.Persistence
