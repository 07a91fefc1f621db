"""Detection and storage of the map from humanoid roles to bones."""
