"""Skeletons, motions, rotations, features, inverse kinematics and post-processing."""
