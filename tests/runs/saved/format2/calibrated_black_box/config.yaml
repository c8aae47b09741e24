seed: 0
device: auto
threads: null
system:
  name: ks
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
  lyapunov_exponent: 0.1
  physics: null
  physics_args: null
  _target_: ks
  length: 30
  points: 28
  viscosity: 1.0
  instability: 1.0
  epsilon: 0.05
  error: parameter
  dt: 0.25
  max_step: 0.125
  transient: 2000
  test_steps: 20000
  reference:
    lyapunov_exponent: 0.058
    length: 35.0
    points: 65
    viscosity: 1.0
    instability: 1.0
model:
  name: calibrated
  family: calibrated
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: calibrated
  starts: 1
trainer:
  name: none
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 1200
  threshold: 0.4
  normalisation: rms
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
