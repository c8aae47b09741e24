# Polynomial features of delays, neighbours or principal components. It tunes itself.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: chaosbench.models.nvar.NVAR
family: nvar
label: auto
# What is null is chosen on validation data.
dimension: null
delay: null
degree: null
reach: null # how far apart the variables in a term may be, or all
stages: null
jitter: null
model_error: null # for the Kalman filter, relative to the noise. 0: no filter
model_errors: [0.003, 0.02, 0.1, 0.3]
most_features: 2800
mixed_features: 800
search:
  ladders:
    stages: [0, 1, 2, 3, 4]
    degree: [1, 2, 3, 4, 6, 8, 12, 20, 32, 48, 64]
    reach: [0, 1, 2, 3, all]
    dimension: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32]
    delay: [1, 2, 4, 8, 16]
    jitter: [0.0, 1.0e-5, 1.0e-3, 3.0e-2]
  starts:
    - {degree: 2}
    - {degree: 2, reach: 2, stages: 1}
    - {degree: 3, reach: 3, stages: 2}
    - {degree: 2, dimension: 3, stages: 3}
    - {degree: 4, reach: all, dimension: 2}
    - {degree: 3, reach: all, dimension: 6}
    - {degree: 4, reach: all, dimension: 8, delay: 2, jitter: 1.0e-3}
    - {degree: 1, dimension: 16}
    - {degree: 12, dimension: 32}
  trials: 50
  patience: 10
  work: 3.5e+11
