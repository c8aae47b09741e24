# Monthly sunspot numbers, 1749-2009 (WDC-SILSO, Royal Observatory of Belgium).
_target_: recorded
record: sunspots

tuned:
  evaluator: {horizon: 60}
  lstm: {dimension: 12, updates: 300, output_ridge: 1.0e-2}
