# The Mackey-Glass delay equation (Lei et al. 2020). Physics: γ (1 + ε).
_target_: mg
beta: 2.0
gamma: 1.0
n: 9.65
tau: 2.0
epsilon: 0.05
error: parameter # or structural
dt: 0.1
scheme: heun
physics_scheme: ${oc.select:published.mg.physics_scheme,heun}
transient: 2000
train_steps: 10000
test_steps: 25000
reference: {lyapunov_exponent: 0.075, beta: 2.0, gamma: 1.0, n: 9.65, tau: 2.0, dt: 0.1}

tuned:
  evaluator: {horizon: 5000, threshold: 0.1, normalisation: rms}
  lstm: {dimension: 21, epochs: 250, jitter: 3.0e-4}
  hybrid_lstm: {dimension: 21, epochs: 60, whitening: 1.0e-2, linear_ridge: 1.0e-20, output_ridge: 1.0e-20}
  hybrid_linear: {dimension: 21}
