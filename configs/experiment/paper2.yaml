# @package _global_
# The perceptrons on the delays and dimensions that Qiao et al. (2023) chose.
published:
  henon: {delay: 11, dimension: 5, label: state}
  lorenz_x: {delay: 13, dimension: 3, label: state}
  sunspots: {delay: 35, dimension: 7, label: state}
  sst: {delay: 24, dimension: 4, label: state}
settings: ${oc.select:published.${system.name},null}
evaluator:
  members: 0 # the paper scores single paths
