# Measurements of a Rössler system, with rough equations.
defaults: [file, _self_]
path: rossler.npy
dt: 0.2
physics: rossler.rate
physics_args: {c: 5.0}
