# Your own series: system.path=my.csv. docs/file-formats.md explains the keys.
_target_: file
path: null # or a list, with a trial in each file
trial: null # the column that tells trials apart
resample: null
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
