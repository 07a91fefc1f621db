"""Training the finger model, which is independent of the body model."""
