# Baseline: the imperfect physical model, uncorrected.
_target_: chaosbench.models.baselines.PhysicsAlone
hybrid: true
