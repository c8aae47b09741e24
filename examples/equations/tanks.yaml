# A pump u fills a tank that drains into another, whose level y is measured. Both can overflow.
let:
  spill: k4 * u / (1 + exp(-4 * (upper - 10)))
  through: sqrt(max(upper, 0))
rates:
  upper: k4 * u - spill - k1 * through - k5 * upper
  lower: k2 * through + k6 * upper + caught * spill - k3 * sqrt(max(lower, 0)) - k7 * lower - max(lower - top, 0) / 2
observe:
  y: min(lower, top) + offset
parameters:
  k1: {value: 0.05, min: 0}
  k2: {value: 0.05, min: 0}
  k3: {value: 0.05, min: 0}
  k4: {value: 0.05, min: 0}
  k5: 0
  k6: 0
  k7: 0
  caught: 0.5
  top: 10
  offset: 0
start: {upper: 5, lower: 5}
