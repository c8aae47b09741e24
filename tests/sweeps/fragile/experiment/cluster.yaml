# @package _global_
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  sweep:
    dir: sweep
