"""A joint hierarchy of any topology, and an animation on it."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.rotations import invert_rotations, rotate_vectors


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A joint hierarchy. Rotations are relative to the rest pose, in its world axes, as in BVH.

    Code that uses a Skeleton is therefore independent of bone roll and bone axes.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    rest: Array  # (joints, 3) world positions
    tips: dict[int, Array] = field(default_factory=dict)  # leaf joint -> offset to its tip

    @cached_property
    def offsets(self) -> Array:
        """The (joints, 3) rest offset of each joint from its parent."""
        parents = np.array(self.parents)
        return self.rest - np.where(parents[:, None] < 0, 0, self.rest[parents])

    def get_children(self, joint: int) -> list[int]:
        """Return the indices of the children of `joint`; those of -1 are the roots."""
        return self._children[joint]

    def get_descendants(self, joint: int) -> list[int]:
        """Return the descendants of `joint` in breadth-first order; -1 gives every joint."""
        descendants = list(self._children[joint])
        for child in descendants:  # the list is also the traversal queue
            descendants += self._children[child]
        return descendants

    def get_ancestors(self, joint: int) -> list[int]:
        """Return the joints from the root to `joint`, inclusive."""
        ancestors = []
        while joint >= 0:
            ancestors.append(joint)
            joint = self.parents[joint]
        return ancestors[::-1]

    def to_world(self, local_rotations: Array) -> Array:
        """Convert (..., joints, 3, 3) parent-relative rotations to world rotations."""
        world_rotations = local_rotations.copy()
        for joint in self.get_descendants(-1):
            if (parent := self.parents[joint]) >= 0:
                world_rotations[..., joint, :, :] = (
                    world_rotations[..., parent, :, :] @ local_rotations[..., joint, :, :]
                )
        return world_rotations

    def to_local(self, world_rotations: Array) -> Array:
        """Convert (..., joints, 3, 3) world rotations to parent-relative rotations."""
        parents = np.array(self.parents)
        local_rotations = invert_rotations(world_rotations[..., parents, :, :]) @ world_rotations
        local_rotations[..., parents < 0, :, :] = world_rotations[..., parents < 0, :, :]
        return local_rotations

    def compute_positions(self, world_rotations: Array, offsets: Array) -> Array:
        """Return (..., joints, 3) world positions by forward kinematics.

        `world_rotations` is (..., joints, 3, 3). `offsets` is (..., joints, 3) in each parent's
        space; a root's offset is its world position.
        """
        positions = rotate_vectors(world_rotations[..., self.parents, :, :], offsets)
        for joint in self.get_descendants(-1):
            if (parent := self.parents[joint]) < 0:
                positions[..., joint, :] = offsets[..., joint, :]
            else:
                positions[..., joint, :] += positions[..., parent, :]
        return positions

    def find_common_ancestor(self, *joints: int) -> int | None:
        """Return the lowest common ancestor of `joints`, or None if they have different roots."""
        common_ancestors = set.intersection(*(set(self.get_ancestors(joint)) for joint in joints))
        return next(
            (joint for joint in self.get_ancestors(joints[0])[::-1] if joint in common_ancestors),
            None,
        )

    def compute_rest_distance(self, first_joint: int, second_joint: int) -> float:
        """Return the distance between two joints in the rest pose, in the skeleton's units."""
        return math.dist(self.rest[first_joint], self.rest[second_joint])

    @cached_property
    def _children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in range(len(self.parents) + 1)]
        for joint, parent in enumerate(self.parents):
            children[parent].append(joint)
        return children


@dataclass(frozen=True, eq=False)
class Take:
    """One animation on its source skeleton, in that skeleton's units and axes."""

    name: str
    skeleton: Skeleton
    world_rotations: Array  # (frames, joints, 3, 3)
    positions: Array  # (frames, joints, 3)
    fps: float
