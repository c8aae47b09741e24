# Baseline: the training mean, for ever.
_target_: chaosbench.models.baselines.Climatology
