# Fits the parameters and the hidden states of given equations, with intervals.
_target_: calibrated
hybrid: true
starts: 8 # the most that are tried, while the residuals are not noise
