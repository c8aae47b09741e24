# A flow of the dysts package: system.flow=Rossler. Needs the dysts extra.
_target_: dysts
flow: Rossler
parameters: null # such as {a: 0.3}
epsilon: 0.05
error: parameter # or structural
dt: null # null: the flow's period over samples_per_period
samples_per_period: 30
transient: 1000
train_steps: 10000
test_steps: 10000

tuned:
  evaluator: {horizon: 4000}
