seed: 0
device: auto
threads: null
system:
  name: lorenz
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
  _target_: lorenz
  sigma: 10.0
  r: 28.0
  b: 2.6666666666666665
  epsilon: 0.05
  error: parameter
  dt: 0.01
  max_step: 0.01
  transient: 1000
  test_steps: 30000
  reference:
    lyapunov_exponent: 0.906
    sigma: 10.0
    r: 28.0
    b: 2.6666666666666665
model:
  name: hybrid_nvar
  family: nvar
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: nvar
  label: auto
  dimension: 2
  delay: null
  degree: 3
  reach: null
  stages: 2
  coupling: null
  jitter: null
  model_error: null
  model_errors:
  - 0.003
  - 0.02
  - 0.1
  - 0.3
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
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 4000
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
