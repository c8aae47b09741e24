seed: 0
device: auto
threads: null
refit: false
system:
  name: lorenz
  train_steps: 600
  columns:
  - x
  - y
  inputs:
  - y
  targets: null
  angles: null
  period: null
  test_trials: null
  trials: null
  gaps: 0.0
  noise: 0.02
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
  name: state_space
  family: state_space
  hybrid: false
  input_dimension: null
  input_delay: 1
  follow_level: true
  point_forecast: null
  _target_: state_space
  power: null
  kept: 3
  designs:
  - hidden:
    - slope
    - level
    - energy
    degree: 2
  - hidden:
    - slope
    - energy
    units: 12
  - hidden:
    - slope
    degree: 3
  - hidden:
    - slope
    - level
    degree: 3
  - hidden:
    - slope
    - energy
    degree: 3
  - hidden:
    - slope
    - level
    units: 12
  - hidden: []
    degree: 2
    units: 8
  - hidden:
    - slope
  - hidden: []
  driven_designs:
  - hidden:
    - input
    units: 2
trainer:
  name: none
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
