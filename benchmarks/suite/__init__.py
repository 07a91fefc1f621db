"""Test prompts, each with a check on joint positions. Model-labelled, blind to the model."""
