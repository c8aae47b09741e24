# The logistic map.
_target_: logistic.Logistic
r: 3.9
steps: 2000
