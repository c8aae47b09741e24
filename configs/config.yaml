defaults:
  - _self_
  - hydra/here # an override in this file would win over an experiment's
  - system: ks
  - trainer: none # before model, which overrides it with its own choice
  - model: hybrid_deep_lstm
  - evaluator: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0 # of the model; system.seed changes the data
device: auto # auto, cpu, cuda or cuda:N
threads: null # null: every core in a single run, and one per job in a sweep
refit: false # after scoring, fit the chosen settings again to the whole record

system:
  name: ${hydra.runtime.choices.system}
  train_steps: null # null: 80% of the series
  columns: null # the variables to forecast, by name or by number from 1
  inputs: null # columns whose future is known
  targets: null # the variables that are scored. null: all
  angles: null # variables that are equal modulo 2π
  period: null # of a forcing. null: for dates, the day, the week and the year are tried
  test_trials: null # those to hold out, counted from 1. null: the last fifth
  trials: null # a simulation's samples, in that many trials
  gaps: 0.0 # the share of the values that are dropped at random
  noise: 0.0 # relative to each variable's spread
  seed: 0
  lyapunov_exponent: null # null: the system's own, where it has one
  physics: null # your own equations: a .yaml file, or module.function
  physics_args: null # keyword arguments for them
model:
  name: ${hydra.runtime.choices.model}
  family: ${.name}
  hybrid: false
  input_dimension: null # how many samples of each input a learner reads. null: chosen
  input_delay: 1 # steps between them
  follow_level: true # learn a variable that trends or wanders as departures from its recent level
  point_forecast: null # its path, or its ensemble's mean or median. null: chosen
trainer:
  name: ${hydra.runtime.choices.trainer}
evaluator:
  name: ${hydra.runtime.choices.evaluator}

# What the system's file has tuned for this family of models. Models and trainers read it.
settings: ${oc.select:system.tuned.${model.family},null}

hydra:
  output_subdir: null
  job:
    name: chaosbench
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S-%f}_${system.name}_${model.name}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S-%f}_sweep
