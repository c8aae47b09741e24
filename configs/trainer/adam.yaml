# Adam, with the rate multiplied by γ after each epoch.
_target_: chaosbench.training.adam.Adam
epochs: ${oc.select:settings.epochs,100}
batch: ${oc.select:settings.batch,32}
lr: ${oc.select:settings.lr,5.0e-3}
gamma: ${oc.select:settings.gamma,null} # null: what leaves final_lr of the rate at the end
final_lr: 0.01
penalty: ${oc.select:settings.penalty,0.05}
decoupled: ${oc.select:settings.decoupled,true}
beta2: ${oc.select:settings.beta2,0.98}
