# Tries the models that suit the series on validation data, and keeps the best.
_target_: auto
budget: 90.0 # seconds
margin: 1.5
combine: true # the best few may forecast together
for_noise: [state_space] # candidates that are not tried on a clean record
baselines: [climatology, persistence, ar, parrot, physics, hybrid_linear]
# Each is a model's name, then any overrides of its model and trainer. The likeliest come first.
candidates:
  - calibrated
  - hybrid_discovered
  - discovered
  - hybrid_nvar
  - nvar
  - gp
  - state_space
  - hybrid_esn
  - esn
  - mlp_pool trainer=levenberg_marquardt model.hidden=[22,30] model.restarts=5
  - mlp model.restarts=10
  - hybrid_lstm
  - deep_lstm
