# x of the Lorenz equations alone, sampled every 0.2 (Qiao et al. 2023).
defaults: [lorenz, _self_]
columns: [x]
dt: 0.2
transient: 0
train_steps: 1200
test_steps: 300

tuned:
  evaluator: {horizon: 60}
  lstm: {dimension: 4}
