seed: 0
device: auto
threads: null
system:
  name: henon
  train_steps: 600
  columns: null
  inputs: null
  targets: null
  angles: null
  period: null
  test_trials: null
  trials: null
  gaps: 0.0
  noise: 0.05
  seed: 0
  lyapunov_exponent: null
  physics: null
  physics_args: null
  _target_: henon
  a: 1.4
  b: 0.3
  epsilon: 0.05
  error: parameter
  dt: 1.0
  transient: 0
  test_steps: 300
  reference:
    lyapunov_exponent: 0.419
    a: 1.4
    b: 0.3
    dt: 1.0
model:
  name: discovered
  family: discovered
  hybrid: false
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
  usual_horizon: 120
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
