# A small network with hidden states, trained through its own rollout and started by the filter.
_target_: state_space
power: null # of a variable that is never negative: 1, 0.5, or 0 for the logarithm. null: chosen
kept: 3 # the most fits that forecast together
# Each design says what its hidden states start as, the degree of their products, and its tanh units.
designs:
  - {hidden: [slope, level, energy], degree: 2}
  - {hidden: [slope, energy], units: 12}
  - {hidden: [slope], degree: 3}
  - {hidden: [slope, level], degree: 3}
  - {hidden: [slope, energy], degree: 3}
  - {hidden: [slope, level], units: 12}
  - {hidden: [], degree: 2, units: 8}
  - {hidden: [slope]} # these two are linear, for a record that has nothing more in it
  - {hidden: []}
driven_designs: # tried first on a record with inputs, each from its own random weights
  - {hidden: [input], units: 12}
  - {hidden: [slope], units: 12}
  - {hidden: [input], units: 12}
  - {hidden: [input], units: 12}
  - {hidden: [input], units: 6}
  - {hidden: [input], units: 12}
  - {hidden: [input], units: 12}
  - {hidden: [input], units: 6}
