"""Training the learned planner: examples, a grammar for more, the network and its export."""
