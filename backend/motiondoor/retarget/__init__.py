"""Retargeting between the canonical skeleton and any humanoid skeleton, on NumPy arrays.

Canonical space is in metres, with Y up and +Z forward, and scales a rig's legs to the canonical
length. Rig space has the axes and units of the rig's skeleton or armature. Unless stated otherwise,
a rotation is a world rotation relative to the rest pose.
"""
