# The launcher's own default, which must count as the user's choice.
defaults: [submitit_slurm, _self_]
timeout_min: 60
