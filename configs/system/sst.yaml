# Monthly Niño-3 anomalies, 1881-1986 (Kaplan et al. 1998): a substitute for the paper's S index.
_target_: recorded
record: sst

tuned:
  evaluator: {horizon: 24}
  mlp: {updates: 500}
  lstm: {dimension: 12, updates: 100, output_ridge: 1.0e-2}
