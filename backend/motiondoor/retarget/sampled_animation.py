"""The evaluated bone transforms of an armature, and their conversion to a motion."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.motion import Motion
from motiondoor.motion.root_motion import MAX_STANCE_YAW, RootTransform, get_initial_root_transform
from motiondoor.motion.rotations import invert_rotations, rotate_vectors, wrap_angle
from motiondoor.motion.skeleton import Take
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.solver import retarget_to_body


@dataclass(frozen=True)
class SampledAnimation:
    """The transform of every bone of an armature, per frame."""

    rotations: Array  # (frames, bones, 3, 3) from the rest pose, in the armature's space
    positions: Array  # (frames, bones, 3)
    space: RigidTransform  # the motion of the armature's space
    fps: float

    def __getitem__(self, frames: slice | list[int]) -> "SampledAnimation":
        space = RigidTransform(self.space.rotation[frames], self.space.position[frames])
        return SampledAnimation(self.rotations[frames], self.positions[frames], space, self.fps)

    def to_take(self, rig: ControlRig) -> Take:
        """Return the humanoid's joints as a take, including the motion of `space`."""
        space_rotation, space_translation = (component[:, None] for component in self.space)
        rotations, positions = (
            component[:, rig.sampled_bones] for component in (self.rotations, self.positions)
        )
        return Take(
            "",
            rig.humanoid.skeleton,
            space_rotation @ rotations,
            rotate_vectors(space_rotation, positions) + space_translation,
            self.fps,
        )

    def to_motion(self, rig: ControlRig) -> Motion:
        """Return the animation retargeted to the canonical skeleton."""
        return retarget_to_body(self.to_take(rig), rig.humanoid, rig.humanoid.origin)

    def compute_root_transform(self, rig: ControlRig, exact: bool = False) -> RootTransform:
        """Return the first frame's root transform, in canonical space.

        Unless `exact`, hips within MAX_STANCE_YAW of the root bone's facing use that facing.
        """
        floor_height, facing_angle, rig_to_body = 0.0, 0.0, rig.humanoid.rig_to_body
        if rig.root is not None:
            rest_position = rig.armature.bones[rig.root].head
            points = rig.humanoid.to_canonical_points(
                np.stack([rest_position, self.positions[0, rig.root]])
            )
            floor_height = float(points[1, 1] - points[0, 1])
            forward_axis = (
                rig_to_body @ self.rotations[0, rig.root] @ invert_rotations(rig_to_body)
            )[:, 2]
            facing_angle = float(np.arctan2(forward_axis[0], forward_axis[2]))
        hips_transform = get_initial_root_transform(self[:1].to_motion(rig), 0)
        exceeds_yaw_limit = abs(wrap_angle(hips_transform.facing - facing_angle)) > MAX_STANCE_YAW
        return RootTransform(
            (hips_transform.position[0], floor_height, hips_transform.position[2]),
            hips_transform.facing if exact or exceeds_yaw_limit else facing_angle,
        )
