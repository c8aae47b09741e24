# Kuramoto-Sivashinsky between walls, 65 points (Lei et al. 2020). Physics: (1 + ε) u_xx.
_target_: ks
length: 35.0
points: 65
viscosity: 1.0
instability: 1.0
epsilon: 0.05
error: parameter # or structural
dt: 0.25
max_step: 0.125
transient: 2000
train_steps: 25000
test_steps: 20000
reference: {lyapunov_exponent: 0.058, length: 35.0, points: 65, viscosity: 1.0, instability: 1.0}

tuned:
  evaluator: {horizon: 1200, threshold: 0.4, normalisation: rms}
  esn: {hidden: 2000}
  lstm: {hidden: 96, epochs: 140, jitter: 2.0e-3, label: state}
  hybrid_lstm: {hidden: 80, epochs: 80, whitening: 1.0e-2, linear_ridge: 1.0e-12}
