# Fits given equations, and finds the few terms that they lack.
defaults: [discovered, _self_]
hybrid: true
