# A Gaussian process on delays and inputs, with a length scale for each. It tunes itself.
_target_: gp
family: gp
label: state
jitter: 0.0
rows: 750 # on which the length scales are fitted
points: 1000 # the most inducing points
# What is null is chosen on the training part.
dimension: null
delay: null
averaged: false # with both set: block means over the same span, in place of samples
smoothing: null # stages of fitting by turns with the smoother, from 0 to 4
power: null # of a variable that is never negative: 1, 0.5, or 0 for the logarithm
