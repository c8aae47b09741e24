"""What advances a state: the interfaces, users' equations, integrators and the rollout."""
