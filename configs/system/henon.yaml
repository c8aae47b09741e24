# The Hénon map as a scalar series (Qiao et al. 2023). Physics: a (1 + ε).
_target_: henon
a: 1.4
b: 0.3
epsilon: 0.05
error: parameter # or structural
dt: 1.0
transient: 0
train_steps: 1200
test_steps: 300
reference: {lyapunov_exponent: 0.419, a: 1.4, b: 0.3, dt: 1.0}

tuned:
  evaluator: {horizon: 120, normalisation: spread}
  lstm: {dimension: 2, epochs: 500}
  hybrid_lstm: {dimension: 2, linear_ridge: 0.0, output_ridge: 0.0}
  hybrid_linear: {dimension: 2}
