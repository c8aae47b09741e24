# Baseline: copies what followed the closest motif in the training part.
_target_: parrot
dimension: null # the motif's length. null: the one of `dimensions` that validates best
dimensions: [1, 2, 4, 8, 16, 32, 64]
