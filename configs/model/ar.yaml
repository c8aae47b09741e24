# Baseline: linear autoregression, with its order chosen by AIC.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: chaosbench.models.autoregression.Autoregression
dimension: null # the order
delay: 1
label: increment
jitter: 0.0
tuned: {ridge: 1.0e-14}
