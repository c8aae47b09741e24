seed: 0
device: auto
threads: null
system:
  name: mg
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
  _target_: mg
  beta: 2.0
  gamma: 1.0
  n: 9.65
  tau: 2.0
  epsilon: 0.05
  error: parameter
  dt: 0.1
  scheme: heun
  physics_scheme: heun
  transient: 2000
  test_steps: 25000
  reference:
    lyapunov_exponent: 0.075
    beta: 2.0
    gamma: 1.0
    n: 9.65
    tau: 2.0
    dt: 0.1
model:
  name: hybrid_deep_lstm
  family: hybrid_lstm
  hybrid: true
  input_dimension: null
  input_delay: 1
  follow_level: true
  _target_: lstm
  layers: 5
  hidden: 3
  recipe: tuned
  sequence: 8
  dimension: 21
  delay: 1
  label: increment
  jitter: 0.0
  burn_in: 1
  warmup: 20
  whitening: 0.01
  input_scale: 0.6
  linear_ridge: 1.0e-20
  output_ridge: 1.0e-20
trainer:
  name: adam
  _target_: adam
  epochs: 2
  updates: 8000
  fewer_updates: []
  batch: 32
  lr: 0.005
  gamma: null
  final_lr: 0.01
  penalty: 0.05
  decoupled: true
  beta2: 0.98
evaluator:
  name: default
  _target_: evaluator
  starts: 3
  horizon: 5
  usual_horizon: 5000
  threshold: 0.1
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
