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
  name: hybrid_lstm
  family: hybrid_lstm
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: lstm
  layers: 1
  hidden: 3
  recipe: paper
  sequence: 20
  dimension: 1
  delay: 1
  label: state
  jitter: 0.0
  burn_in: 1
  warmup: 20
  whitening: 1.0
  input_scale: 0.6
  linear_ridge: 0.01
  output_ridge: 1.0e-12
trainer:
  name: adam
  _target_: adam
  epochs: 2
  updates: 8000
  fewer_updates: []
  batch: 100
  lr: 0.001
  gamma: 0.98
  final_lr: 0.01
  penalty: 5.0e-10
  decoupled: false
  beta2: 0.999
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
