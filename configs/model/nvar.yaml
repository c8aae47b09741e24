# Polynomial features of delays, neighbours or principal components. It tunes itself.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: nvar
family: nvar
label: auto
# What is null is chosen on validation data.
dimension: null
delay: null
degree: null
reach: null # how far apart the variables in a term may be, or all
stages: null
coupling: null # how many of the inputs or seasonal waves a term may hold
jitter: null
model_error: null # for the Kalman filter, relative to the noise. 0: no filter
model_errors: [0.003, 0.02, 0.1, 0.3]
smoothing: null # stages of fitting by turns with the smoother, from 0 to 4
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
    coupling: [0, 1, 2, 3]
    input_dimension: [2, 3, 5, 9, 16, 24, 32, 48]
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
  driven_starts: # on a series with inputs or a season
    - {degree: 2, coupling: 1}
    - {degree: 2, reach: 2, stages: 1, coupling: 1}
    - {degree: 8, reach: 3, coupling: 3}
    - {degree: 3, reach: 3, stages: 2, coupling: 1, input_dimension: 5}
    - {degree: 3, reach: all, dimension: 2, coupling: 2}
    - {degree: 3, reach: all, dimension: 6, coupling: 1, input_dimension: 16}
    - {degree: 4, reach: all, dimension: 8, delay: 2, jitter: 1.0e-3, coupling: 1}
    - {degree: 1, dimension: 2, input_dimension: 5}
    - {degree: 1, dimension: 16, input_dimension: 16}
    - {degree: 3, coupling: 1, input_dimension: 32}
    - {degree: 12, dimension: 32, coupling: 1}
  trials: 50
  patience: 10
  work: 3.5e+11
