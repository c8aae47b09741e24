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
  noise: 0.0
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
  name: hybrid_esn
  family: esn
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: esn
  hidden: 12
  trial_hidden: 300
  warmup: 100
  label: auto
  delay: 1
  dimension: null
  radius: null
  leak: null
  input_scale: null
  jitter: null
  search:
    ladders:
      input_scale:
      - 0.01
      - 0.03
      - 0.1
      - 0.3
      - 1.0
      - 3.0
      radius:
      - 0.02
      - 0.1
      - 0.4
      - 0.8
      jitter:
      - 0.0
      - 1.0e-05
      - 0.0001
      - 0.001
      - 0.01
      leak:
      - 1.0
      - 0.5
      - 0.2
      dimension:
      - 1
      - 4
      - 12
      - 32
      input_dimension:
      - 2
      - 3
      - 5
      - 9
      - 16
      - 32
    starts:
    - input_scale: 0.3
      radius: 0.1
    - input_scale: 0.3
      radius: 0.8
      leak: 0.5
    - input_scale: 0.3
      radius: 0.1
      dimension: 32
    driven_starts:
    - input_scale: 0.3
      radius: 0.1
    - input_scale: 0.3
      radius: 0.8
      leak: 0.5
    - input_scale: 0.3
      radius: 0.1
      dimension: 12
      input_dimension: 16
    trials: 16
    patience: 5
trainer:
  name: ridge
  _target_: ridge
  ridge: null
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
