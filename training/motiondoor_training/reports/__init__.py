"""Dataset reports, descriptor statistics and TensorBoard logs."""
