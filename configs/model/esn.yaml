# An echo state network. It tunes itself.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: esn
family: esn
hidden: ${oc.select:settings.hidden,1000}
trial_hidden: 300
warmup: 100
label: state # a ridge then pulls towards the mean, which keeps a forecast stable
delay: 1
# What is null is chosen on validation data.
dimension: null
radius: null
leak: null
input_scale: null
jitter: null
search:
  ladders:
    input_scale: [0.01, 0.03, 0.1, 0.3, 1.0, 3.0]
    radius: [0.02, 0.1, 0.4, 0.8]
    jitter: [0.0, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2]
    leak: [1.0, 0.5, 0.2]
    dimension: [1, 4, 12, 32]
    input_dimension: [2, 3, 5, 9, 16, 32]
  starts:
    - {input_scale: 0.3, radius: 0.1}
    - {input_scale: 0.3, radius: 0.8, leak: 0.5}
    - {input_scale: 0.3, radius: 0.1, dimension: 32}
  driven_starts: # on a series with inputs or a season
    - {input_scale: 0.3, radius: 0.1}
    - {input_scale: 0.3, radius: 0.8, leak: 0.5}
    - {input_scale: 0.3, radius: 0.1, dimension: 12, input_dimension: 16}
  trials: 16
  patience: 5
