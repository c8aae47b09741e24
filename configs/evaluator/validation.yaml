# For tuning: scores the end of the training part, and never touches the held-out part.
defaults: [default, _self_]
validation: 0.25
