seed: 0
device: auto
threads: null
refit: true
system:
  name: sunspots
  train_steps: 600
  columns: null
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
  _target_: recorded
  record: sunspots
model:
  name: gp
  family: gp
  hybrid: false
  input_dimension: null
  input_delay: 1
  follow_level: true
  point_forecast: median
  _target_: gp
  label: state
  jitter: 0.0
  rows: 750
  points: 30
  dimension: 4
  delay: 1
  averaged: false
  smoothing: 1
  power: null
trainer:
  name: none
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 60
  threshold: 0.4
  normalisation: variable
  validation: 0.0
  climate: 2
  members: 32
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
      point_forecast: null
      _target_: persistence
    trainer:
      name: none
code: []
