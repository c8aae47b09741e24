# The Lorenz equations: x, y and z. Physics: r (1 + ε).
_target_: lorenz
sigma: 10.0
r: 28.0
b: 2.6666666666666665
epsilon: 0.05
error: parameter # or structural
dt: 0.01
max_step: 0.01
transient: 1000
train_steps: 20000
test_steps: 30000
reference: {lyapunov_exponent: 0.906, sigma: 10.0, r: 28.0, b: 2.6666666666666665}

tuned:
  evaluator: {horizon: 4000, normalisation: spread}
