"""Data augmentation: synthetic and recombined motion for training."""
