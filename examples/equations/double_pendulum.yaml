# A double pendulum with friction. Its two absolute angles are measured, and their rates are hidden.
let:
  c: cos(theta1 - theta2)
  s: sin(theta1 - theta2)
  upper: -a * s * omega2^2 - g1 * sin(theta1) - k1 * omega1 + k2 * a / b * (omega2 - omega1)
  lower: b * s * omega1^2 - g2 * sin(theta2) - k2 * (omega2 - omega1)
rates:
  theta1: omega1
  theta2: omega2
  omega1: (upper - a * c * lower) / (1 - a * b * c^2)
  omega2: (lower - b * c * upper) / (1 - a * b * c^2)
parameters: # of two equal masses on rods of 0.2 m
  a: 0.5
  b: 1
  g1: 49
  g2: 49
  k1: 0
  k2: 0
