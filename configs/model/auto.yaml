# Tries the models that suit the series on validation data, and keeps the best.
_target_: auto
budget: 130.0 # seconds
margin: 1.5
baselines: [climatology, persistence, ar, parrot, physics, hybrid_linear]
# Each is a model's name, then any overrides of its model and trainer. The likeliest come first.
candidates:
  - calibrated
  - hybrid_discovered
  - discovered
  - hybrid_nvar
  - nvar
  - hybrid_esn
  - esn
  - mlp_pool trainer=levenberg_marquardt model.hidden=[22,30] model.restarts=5
  - mlp model.restarts=10
  - hybrid_lstm
  - deep_lstm
