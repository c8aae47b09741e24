# Kuramoto-Sivashinsky on a ring of any length, 64 points. Physics: (1 + ε) u_xx.
defaults: [ks, _self_]
_target_: ks_periodic
points: 64
reference: {lyapunov_exponent: 0.075, points: 64}

tuned:
  evaluator: {normalisation: spread}
