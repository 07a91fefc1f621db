"""The training stages, with their losses, and the trainer that runs them."""
