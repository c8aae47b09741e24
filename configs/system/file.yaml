# Your own series: system.path=my.csv. docs/file-formats.md explains the keys.
_target_: chaosbench.systems.own_data.OwnData
path: null
dt: null
fill: null
time: null
decimal: null
dayfirst: null
missing: null
key: null

tuned:
  lstm: &unknown_noise {fewer_updates: [100, 400, 1600]}
  hybrid_lstm: *unknown_noise
  mlp: *unknown_noise
