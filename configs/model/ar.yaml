# Baseline: linear autoregression, with its order chosen by AIC.
defaults:
  - override /trainer@_global_.trainer: ridge
_target_: ar
dimension: null # the order
delay: 1
label: increment
jitter: 0.0
harmonics: null # of the season, that its coefficients follow. null: 2 if that validates better
seasonal_ridges: [1.0e-6, 1.0e-2, 0.1, 0.3, 1.0]
tuned: {ridge: 1.0e-14}
point_forecast: path # as when it is a baseline
