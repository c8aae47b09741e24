# Polynomial features that correct an imperfect physical model. It tunes itself.
defaults: [nvar, _self_]
hybrid: true
