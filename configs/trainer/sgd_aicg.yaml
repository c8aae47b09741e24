# SGD with momentum and weight decay, and AIC_g as the loss (Qiao et al. 2023).
_target_: sgd_aicg
epochs: null # null: as many as make `updates` steps
updates: ${oc.select:settings.updates,8000}
fewer_updates: ${oc.select:settings.fewer_updates,[]} # also tried, on validation data
batch: 128
lr: 0.01
gamma: null # null: what leaves final_lr of the rate at the end
final_lr: 0.001
momentum: 0.9
weight_decay: 5.0e-4
objective: aicg # aicg or mse
