seed: 0
device: auto
threads: null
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
  name: ar
  family: ar
  hybrid: false
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: ar
  dimension: null
  delay: 1
  label: increment
  jitter: 0.0
  harmonics: null
  seasonal_ridges:
  - 1.0e-06
  - 0.01
  - 0.1
  - 0.3
  - 1.0
trainer:
  name: ridge
  _target_: ridge
  ridge: 1.0e-14
  ladder:
  - 1.0e-26
  - 1.0e-17
  - 1.0e-12
  - 1.0e-09
  - 1.0e-06
  - 0.0001
  - 0.001
  - 0.1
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
