# The mean of what followed the nearest states.
_target_: analogues.Analogues
neighbours: 3
delays: 2
