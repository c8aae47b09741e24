# Adam, with the rate multiplied by γ after each epoch.
_target_: adam
epochs: ${oc.select:settings.epochs,null} # null: as many as make `updates` steps
updates: ${oc.select:settings.updates,8000}
fewer_updates: ${oc.select:settings.fewer_updates,[]} # also tried, on validation data
batch: ${oc.select:settings.batch,${oc.select:model.tuned.batch,128}}
lr: ${oc.select:settings.lr,5.0e-3}
gamma: ${oc.select:settings.gamma,null} # null: what leaves final_lr of the rate at the end
final_lr: 0.01
penalty: ${oc.select:settings.penalty,${oc.select:model.tuned.penalty,1.0e-7}}
decoupled: ${oc.select:settings.decoupled,${oc.select:model.tuned.decoupled,false}}
beta2: ${oc.select:settings.beta2,0.98}
