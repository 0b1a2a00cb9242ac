"""Who picks the actions: a program over the protocol, or a saved model."""
