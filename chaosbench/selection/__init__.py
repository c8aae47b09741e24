"""How settings and models are chosen on the training part."""
