# The forced Duffing oscillator: x and v, with a known period. Physics: forcing (1 + ε).
_target_: duffing
damping: 0.3
alpha: 1.0
beta: 1.0
forcing: 0.5
period: 5.235987755982989 # 2π / 1.2
epsilon: 0.05
error: parameter # or structural
dt: 0.25
max_step: 0.05
transient: 1000
train_steps: 5000
test_steps: 5000
tuned:
  evaluator: {horizon: 1600, normalisation: spread}
