"""Evaluation of an armature's hierarchy and constraints, following Blender's rules."""

from typing import NamedTuple

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.rotations import (
    compute_swing_rotation,
    invert_rotations,
    rotate_vectors,
    slerp,
)
from motiondoor.retarget.armature import COPY_CONSTRAINT_TYPES, Armature, Constraint


class RigidTransform(NamedTuple):
    """A rotation and a position per frame."""

    rotation: Array  # (frames, 3, 3) from the rest pose
    position: Array  # (frames, 3)

    def apply_offset(self, offset: Array) -> "RigidTransform":
        """Return the transform of the attached point at the (3,) rest-pose `offset`."""
        return RigidTransform(self.rotation, self.position + self.rotation @ offset)

    def is_near(self, other: "RigidTransform", units_per_meter: float) -> bool:
        """Return whether rotation entries differ by under 0.001, and positions by under 1 mm."""
        rotation_error, position_error = (
            np.abs(component - other_component).max()
            for component, other_component in zip(self, other, strict=True)
        )
        return bool(rotation_error < 1e-3 and position_error < 1e-3 * units_per_meter)


class ConstraintEvaluator:
    """Evaluates bones in rig space. A bone without a known transform has an identity basis."""

    def __init__(self, armature: Armature, known_transforms: dict[int, RigidTransform]) -> None:
        self._bones, self._transform_cache = armature.bones, dict(known_transforms)

    def compute_basis(self, index: int) -> RigidTransform:
        """Return the local rotation and location that give bone `index` its known transform."""
        bone, transform, inherited_transform = (
            self._bones[index],
            self._transform_cache[index],
            self._compute_inherited_transform(index),
        )
        inverse_rotation = invert_rotations(inherited_transform.rotation)
        rotation = (
            inverse_rotation @ transform.rotation if bone.inherits_rotation else transform.rotation
        )
        location = (
            rotate_vectors(inverse_rotation, transform.position - inherited_transform.position)
            @ bone.location_axes
        )
        return RigidTransform(bone.axes.T @ rotation @ bone.axes, location * (not bone.connected))

    def _compute_inherited_transform(self, index: int) -> RigidTransform:
        bone = self._bones[index]
        if bone.parent < 0:
            return RigidTransform(np.eye(3)[None], bone.head[None])
        return self._evaluate_bone(bone.parent).apply_offset(
            bone.head - self._bones[bone.parent].head
        )

    def _evaluate_bone(self, index: int) -> RigidTransform:
        if index not in self._transform_cache:
            bone, inherited_transform = self._bones[index], self._compute_inherited_transform(index)
            # Cache the unconstrained transform first, so that cyclic constraints terminate.
            self._transform_cache[index] = (
                inherited_transform
                if bone.inherits_rotation
                else RigidTransform(np.eye(3)[None], inherited_transform.position)
            )
            for constraint in bone.constraints:
                if constraint.influence and not constraint.local:
                    self._transform_cache[index] = self._apply_constraint(index, constraint)
        return self._transform_cache[index]

    def _apply_constraint(self, index: int, constraint: Constraint) -> RigidTransform:
        rotation, position = self._transform_cache[index]
        kind, influence = constraint.kind, constraint.influence
        if kind not in (*COPY_CONSTRAINT_TYPES, "COPY_LOCATION", "DAMPED_TRACK"):
            return self._transform_cache[index]
        target_transform = self._evaluate_bone(constraint.target)
        offset = self._bones[index].head - self._bones[constraint.target].head
        if kind in (COPY_CONSTRAINT_TYPES[0], "COPY_LOCATION"):
            position = position + influence * (
                target_transform.apply_offset(offset).position - position
            )
        if kind == "COPY_LOCATION":
            return RigidTransform(rotation, position)
        target_rotation = target_transform.rotation
        if kind == "DAMPED_TRACK":
            target_rotation = (
                compute_swing_rotation(rotation @ -offset, target_transform.position - position)
                @ rotation
            )
        return RigidTransform(
            target_rotation if influence == 1 else slerp(rotation, target_rotation, influence),
            position,
        )
