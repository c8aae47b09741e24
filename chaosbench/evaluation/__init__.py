"""The forecasting task and its scores. They depend on the system alone, never on the model."""
