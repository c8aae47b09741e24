# One LSTM layer, from data alone (Lei et al. 2020).
defaults:
  - override /trainer@_global_.trainer: adam
_target_: lstm
family: lstm
layers: 1
hidden: ${oc.select:settings.hidden,50}
recipe: ${oc.select:settings.recipe,tuned} # tuned or paper
sequence: ${oc.select:settings.sequence,8} # steps that the gradient flows back through
dimension: ${oc.select:settings.dimension,1} # samples in the input's delay vector
delay: 1
label: ${oc.select:settings.label,increment} # increment or state
jitter: ${oc.select:settings.jitter,0.0}

# For the tuned recipe alone.
burn_in: 1
warmup: 20
rollout: 0 # steps of its own forecasts, on which it is then trained further
whitening: ${oc.select:settings.whitening,1.0}
input_scale: 0.6
linear_ridge: ${oc.select:settings.linear_ridge,1.0e-2}
output_ridge: ${oc.select:settings.output_ridge,1.0e-12}

tuned: {batch: 32, penalty: 0.05, decoupled: true} # for adam
