# @package _global_
# The LSTMs exactly as Lei et al. (2020) trained them: Table 1 on mg, and Table 2 elsewhere.
published:
  ks: &table2
    recipe: paper
    label: state
    hidden: 50
    sequence: 20
    epochs: 150
    batch: 100
    lr: 1.0e-3
    gamma: 0.98
    penalty: 5.0e-10
    decoupled: false
    beta2: 0.999
  mg:
    <<: *table2
    label: increment
    dimension: 8
    hidden: 40
    sequence: 21
    batch: 20
    gamma: 0.95
    penalty: 5.0e-6
    physics_scheme: euler # Eq. 31
settings: ${oc.select:published.${system.name},${published.ks}}
evaluator:
  members: 0 # the paper scores single paths
