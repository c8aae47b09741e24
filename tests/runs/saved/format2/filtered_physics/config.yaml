seed: 0
device: auto
threads: null
system:
  name: lorenz_x
  train_steps: 600
  columns:
  - x
  inputs: null
  targets: null
  angles: null
  period: null
  test_trials: null
  trials: null
  gaps: 0.0
  noise: 0.0
  seed: 0
  lyapunov_exponent: null
  physics: null
  physics_args: null
  _target_: lorenz
  sigma: 10.0
  r: 28.0
  b: 2.6666666666666665
  epsilon: 0.05
  error: parameter
  dt: 0.2
  max_step: 0.01
  transient: 0
  test_steps: 300
  reference:
    lyapunov_exponent: 0.906
    sigma: 10.0
    r: 28.0
    b: 2.6666666666666665
model:
  name: physics
  family: physics
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: physics
trainer:
  name: none
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 60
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
