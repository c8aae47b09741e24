seed: 0
device: auto
threads: null
refit: false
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
  noise: 0.1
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
  name: auto
  family: auto
  hybrid: false
  input_dimension: null
  input_delay: 1
  follow_level: true
  point_forecast: null
  _target_: auto
  budget: 90.0
  margin: 30
  combine: true
  for_noise:
  - state_space
  baselines: []
  candidates:
  - nvar
  - gp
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
  nvar:
    model:
      name: nvar
      family: nvar
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
      point_forecast: null
      _target_: nvar
      label: auto
      dimension: null
      delay: null
      degree: null
      reach: null
      stages: null
      coupling: null
      jitter: null
      model_error: null
      model_errors:
      - 0.003
      - 0.02
      - 0.1
      - 0.3
      smoothing: null
      most_features: 2800
      mixed_features: 800
      search:
        ladders:
          stages:
          - 0
          - 1
          - 2
          - 3
          - 4
          degree:
          - 1
          - 2
          - 3
          - 4
          - 6
          - 8
          - 12
          - 20
          - 32
          - 48
          - 64
          reach:
          - 0
          - 1
          - 2
          - 3
          - all
          dimension:
          - 1
          - 2
          - 3
          - 4
          - 6
          - 8
          - 12
          - 16
          - 24
          - 32
          delay:
          - 1
          - 2
          - 4
          - 8
          - 16
          jitter:
          - 0.0
          - 1.0e-05
          - 0.001
          - 0.03
          coupling:
          - 0
          - 1
          - 2
          - 3
          input_dimension:
          - 2
          - 3
          - 5
          - 9
          - 16
          - 24
          - 32
          - 48
        starts:
        - degree: 2
        - degree: 2
          reach: 2
          stages: 1
        - degree: 3
          reach: 3
          stages: 2
        - degree: 2
          dimension: 3
          stages: 3
        - degree: 4
          reach: all
          dimension: 2
        - degree: 3
          reach: all
          dimension: 6
        - degree: 4
          reach: all
          dimension: 8
          delay: 2
          jitter: 0.001
        - degree: 1
          dimension: 16
        - degree: 12
          dimension: 32
        driven_starts:
        - degree: 2
          coupling: 1
        - degree: 2
          reach: 2
          stages: 1
          coupling: 1
        - degree: 8
          reach: 3
          coupling: 3
        - degree: 3
          reach: 3
          stages: 2
          coupling: 1
          input_dimension: 5
        - degree: 3
          reach: all
          dimension: 2
          coupling: 2
        - degree: 3
          reach: all
          dimension: 6
          coupling: 1
          input_dimension: 16
        - degree: 4
          reach: all
          dimension: 8
          delay: 2
          jitter: 0.001
          coupling: 1
        - degree: 1
          dimension: 2
          input_dimension: 5
        - degree: 1
          dimension: 16
          input_dimension: 16
        - degree: 3
          coupling: 1
          input_dimension: 32
        - degree: 12
          dimension: 32
          coupling: 1
        trials: 50
        patience: 10
        work: 350000000000.0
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
  gp:
    model:
      name: gp
      family: gp
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
      point_forecast: null
      _target_: gp
      label: state
      jitter: 0.0
      rows: 750
      points: 1000
      dimension: null
      delay: null
      averaged: false
      smoothing: null
      power: null
    trainer:
      name: none
code: []
