"""An armature's bones and constraints, as data that is independent of bpy."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.skeleton import Skeleton

COPY_CONSTRAINT_TYPES = ("COPY_TRANSFORMS", "COPY_ROTATION")
AIM_CONSTRAINT_TYPES = ("IK", "DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "STRETCH_TO")


@dataclass(frozen=True)
class Constraint:
    """A constraint that has no effect in the rest pose. `kind` and `pole_angle` follow Blender."""

    kind: str
    target: int
    influence: float  # 0 when the constraint is muted
    local: bool = False
    pole: int | None = None
    pole_angle: float = 0.0
    chain_length: int = 0


@dataclass(frozen=True, eq=False)
class Bone:
    """A bone in the rest pose. `head` and `tail` are (3,) in rig space."""

    name: str
    parent: int  # bone index, from parenting or from a constraint; -1 for none
    head: Array
    tail: Array
    axes: Array  # (3, 3) from local space to rig space, in the rest pose
    location_axes: Array  # (3, 3) from the space of the location channels to rig space
    connected: bool = False
    inherits_rotation: bool = True
    deforms: bool = True
    constraints: tuple[Constraint, ...] = ()

    @property
    def dependencies(self) -> list[int]:
        poles = [constraint.pole for constraint in self.constraints if constraint.pole is not None]
        return [self.parent, *(constraint.target for constraint in self.constraints), *poles]


@dataclass(frozen=True, eq=False)
class Armature:
    """The bones of a rig, which refer to each other by index."""

    bones: tuple[Bone, ...]

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        return {bone.name: index for index, bone in enumerate(self.bones)}

    @cached_property
    def skeleton(self) -> Skeleton:
        return self.extract_skeleton(range(len(self.bones)))

    def extract_skeleton(
        self, indices: Iterable[int], get_parent: Callable[[int], int] | None = None
    ) -> Skeleton:
        """Return the skeleton of `indices`, each parented to its nearest included ancestor.

        `get_parent` overrides the parent of each included bone.
        """
        joint_by_bone = {index: joint for joint, index in enumerate(indices)}
        parents = []
        for index in joint_by_bone:
            parent = get_parent(index) if get_parent else self.bones[index].parent
            while parent >= 0 and parent not in joint_by_bone:
                parent = self.bones[parent].parent
            parents.append(joint_by_bone.get(parent, -1))
        bones = [self.bones[index] for index in joint_by_bone]
        leaf_joints = set(range(len(bones))) - set(parents)
        return Skeleton(
            tuple(bone.name for bone in bones),
            tuple(parents),
            np.array([bone.head for bone in bones]).reshape(-1, 3),
            {leaf: bones[leaf].tail - bones[leaf].head for leaf in leaf_joints},
        )

    def find_dependencies(self, indices: Iterable[int]) -> set[int]:
        """Return `indices` and every bone that affects their transforms."""
        return _find_reachable_bones(indices, lambda index: self.bones[index].dependencies)

    def find_dependents(self, indices: Iterable[int]) -> set[int]:
        """Return `indices` and every bone whose transform they affect."""
        dependents_by_bone = defaultdict(list)
        for index, bone in enumerate(self.bones):
            for dependency in bone.dependencies:
                dependents_by_bone[dependency].append(index)
        return _find_reachable_bones(indices, dependents_by_bone.__getitem__)


def _find_reachable_bones(
    indices: Iterable[int], get_neighbors: Callable[[int], Iterable[int]]
) -> set[int]:
    visited_indices, stack = set[int](), list(indices)
    while stack:
        if (index := stack.pop()) >= 0 and index not in visited_indices:
            visited_indices.add(index)
            stack += get_neighbors(index)
    return visited_indices
