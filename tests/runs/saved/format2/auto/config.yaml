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
  name: auto
  family: auto
  hybrid: false
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: auto
  budget: 130.0
  margin: 1.5
  baselines:
  - climatology
  - persistence
  - ar
  - parrot
  - physics
  - hybrid_linear
  candidates:
  - nvar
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
  climatology:
    model:
      name: climatology
      family: climatology
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
      _target_: climatology
    trainer:
      name: none
  ar:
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
  parrot:
    model:
      name: parrot
      family: parrot
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
      _target_: parrot
      dimension: null
      dimensions:
      - 1
      - 2
      - 4
      - 8
      - 16
      - 32
      - 64
    trainer:
      name: none
  physics:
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
  hybrid_linear:
    model:
      name: hybrid_linear
      family: hybrid_linear
      hybrid: true
      input_dimension: null
      input_delay: 1
      follow_level: true
      _target_: linear
      dimension: 1
      delay: 1
      label: auto
      jitter: 0.0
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
  nvar:
    model:
      name: nvar
      family: nvar
      hybrid: false
      input_dimension: null
      input_delay: 1
      follow_level: true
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
code: []
