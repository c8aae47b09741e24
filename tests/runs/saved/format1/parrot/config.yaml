seed: 0
device: auto
threads: null
system:
  name: henon
  train_steps: 600
  columns: null
  noise: 0.0
  seed: 0
  lyapunov_exponent: null
  physics: null
  physics_args: null
  _target_: chaosbench.systems.henon.Henon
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
  name: parrot
  family: parrot
  hybrid: false
  _target_: chaosbench.models.parrot.Parrot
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
evaluator:
  name: default
  _target_: chaosbench.evaluation.task.Evaluator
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
      _target_: chaosbench.models.baselines.Persistence
    trainer:
      name: none
code: []
