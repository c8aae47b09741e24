# Levenberg-Marquardt in float64, for perceptrons. The evidence sets its penalty.
_target_: levenberg_marquardt
epochs: null # iterations. null: what `work` allows, up to most_epochs
most_epochs: 300
work: 6.0e+9
penalty: null # null: by the evidence
