# 200 perceptrons, of which the one with the least AIC_g is kept (Qiao et al. 2023).
defaults: [mlp, _self_]
hidden: [11, 30] # the smallest and the largest size
restarts: 10
