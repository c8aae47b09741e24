# A driven pendulum. Its angle is measured, and its rate is hidden.
rates:
  theta: omega
  omega: -g * sin(theta) - friction * omega + push * cos(2 * t / 3)
parameters: # rough values
  g: 1.3
  friction: {value: 0.3, min: 0}
  push: 1.1
