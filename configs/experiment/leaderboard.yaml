# @package _global_
# With -m: every model on every bundled system. `make leaderboard` adds seeds and harder tests.
evaluator:
  baselines: [] # they are jobs of their own
  members: 0 # it ranks single paths
hydra:
  sweeper:
    params:
      system: ks,ks_periodic,lorenz96,mg,lorenz,henon,lorenz_x,sunspots,sst
      model: auto,calibrated,discovered,hybrid_nvar,deep_lstm,nvar,mlp_pool,hybrid_deep_lstm,hybrid_esn,esn,lstm,hybrid_lstm,mlp,hybrid_linear,physics,parrot,ar,persistence,climatology
