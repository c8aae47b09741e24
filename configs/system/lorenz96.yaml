# Lorenz's 1996 model, 36 variables on a ring. Physics: F (1 + ε).
_target_: lorenz96
variables: 36
forcing: 8.0
epsilon: 0.05
error: parameter # or structural
dt: 0.025
max_step: 0.025
transient: 1000
train_steps: 20000
test_steps: 10000
reference: {lyapunov_exponent: 1.66, variables: 36, forcing: 8.0}

tuned:
  evaluator: {horizon: 800, normalisation: spread}
  lstm: {hidden: 96, jitter: 2.0e-3}
