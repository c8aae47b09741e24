seed: 0
device: auto
threads: null
system:
  name: duffing
  train_steps: 600
  columns: null
  inputs: null
  targets: null
  angles: null
  period: 5.235987755982989
  test_trials: null
  trials: null
  gaps: 0.0
  noise: 0.05
  seed: 0
  lyapunov_exponent: 0.1
  physics: null
  physics_args: null
  _target_: duffing
  damping: 0.3
  alpha: 1.0
  beta: 1.0
  forcing: 0.5
  epsilon: 0.05
  error: parameter
  dt: 0.25
  max_step: 0.05
  transient: 1000
  test_steps: 5000
model:
  name: hybrid_discovered
  family: hybrid_discovered
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: discovered
  starts: 8
  degree: null
  terms: []
  form: null
trainer:
  name: none
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 1600
  threshold: 0.4
  normalisation: spread
  validation: 0.0
  climate: 2
  baselines:
  - persistence
others:
  persistence:
    model:
      name: persistence
      family: persistence
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
      _target_: persistence
    trainer:
      name: none
code: []
