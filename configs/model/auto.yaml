# Tries the models that suit the series on validation data, and keeps the best.
_target_: chaosbench.models.auto.Auto
budget: 130.0 # seconds
margin: 1.5
baselines: [climatology, persistence, ar, parrot, physics, hybrid_linear]
# Each is a model's name, then any overrides of its model and trainer. The likeliest come first.
candidates:
  - hybrid_nvar
  - nvar
  - mlp_pool trainer=levenberg_marquardt model.hidden=[20,30] model.restarts=1
  - mlp model.restarts=10
  - hybrid_esn
  - esn
  - hybrid_lstm
  - lstm
