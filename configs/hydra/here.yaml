# @package _global_
# Sweeps run on this machine, unless an experiment or the command line chooses another launcher.
defaults:
  - override /hydra/launcher: local
