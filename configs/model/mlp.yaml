# One perceptron with sigmoid hidden units, on a delay embedding (Qiao et al. 2023).
defaults:
  - override /trainer@_global_.trainer: sgd_aicg
_target_: mlp
family: mlp
hidden: 20
layers: 1
restarts: 1
dimension: ${oc.select:settings.dimension,null} # null: chosen by the embedding rule
delay: ${oc.select:settings.delay,null}
averaged: false # with both set: block means over the same span, in place of samples
embedding: validation # validation or paper
label: ${oc.select:settings.label,auto}
jitter: 0.0
smoothing: 0 # stages of fitting by turns with the smoother, from 0 to 4
