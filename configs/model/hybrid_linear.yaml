# Baseline: a linear correction of the imperfect physical model.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: linear
hybrid: true
dimension: ${oc.select:settings.dimension,1}
delay: 1
label: auto
jitter: 0.0
point_forecast: path # as when it is a baseline
