_target_: fragile.Fragile
fate: live
