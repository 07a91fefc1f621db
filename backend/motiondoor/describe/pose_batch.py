"""A batch of pose sequences, with measurements in heading space and joint space."""

from functools import cached_property

import numpy as np

from motiondoor.arrays import (
    GROUND_AXES,
    Array,
    compute_dot_product,
    compute_norm,
    normalize_vectors,
)
from motiondoor.motion.canonical_skeleton import (
    MIRRORED_JOINTS,
    REFLECTION_SIGNS,
    Joint,
    compute_joint_positions,
    mirror_rotations,
)
from motiondoor.motion.contacts import compute_floor_clearance
from motiondoor.motion.features import FPS
from motiondoor.motion.heading import compute_heading
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import resample_motion, smooth_signal
from motiondoor.motion.rotations import build_yaw_rotation, invert_rotations, rotate_vectors


class PoseBatch:
    """Pose sequences at `FPS`. Arrays start with (clips, frames), in meters and degrees."""

    def __init__(self, world_rotations: Array, positions: Array, facing: Array) -> None:
        self.world_rotations, self.positions = world_rotations, positions
        self.facing = facing
        self._to_heading = invert_rotations(build_yaw_rotation(np.radians(facing))).astype(
            positions.dtype
        )

    @classmethod
    def from_pose(cls, world_rotations: Array, pelvis: Array) -> "PoseBatch":
        """Build a batch from (clips, frames, 22, 3, 3) rotations and (clips, frames, 3) roots."""
        facing = np.degrees(compute_heading(world_rotations[:, :, Joint.PELVIS], FPS))
        return cls(world_rotations, compute_joint_positions(world_rotations, pelvis), facing)

    @classmethod
    def from_motion(cls, motion: Motion) -> "PoseBatch":
        """Build a batch of one clip, resampled to `FPS`, with at least 2 frames."""
        motion = resample_motion(motion, FPS)
        frame_indices = np.arange(len(motion)) if len(motion) > 1 else [0, 0]
        return cls.from_pose(
            motion.world_rotations[None, frame_indices], motion.pelvis[None, frame_indices]
        )

    def append_mirrored(self) -> "PoseBatch":
        """Return a batch of these clips followed by their mirrored copies."""
        return PoseBatch(
            np.concatenate([self.world_rotations, mirror_rotations(self.world_rotations)]),
            np.concatenate(
                [
                    self.positions,
                    self.positions[:, :, MIRRORED_JOINTS] * np.float32(REFLECTION_SIGNS),
                ]
            ),
            np.concatenate([self.facing, -self.facing]),
        )

    def get_position(self, joint: int) -> Array:
        """Return the (clips, frames, 3) world position of `joint`."""
        return self.positions[:, :, joint]

    def get_height(self, joint: int) -> Array:
        """Return the (clips, frames) world height of `joint`."""
        return self.positions[:, :, joint, 1]

    def get_axis(self, joint: int, axis: int) -> Array:
        """Return the (clips, frames, 3) world direction of `axis`: 0 left, 1 up or 2 forward."""
        return self.world_rotations[:, :, joint, :, axis]

    def to_heading_space(self, vectors: Array) -> Array:
        """Rotate (clips, frames, 3) world vectors to heading space: (left, up, forward)."""
        return rotate_vectors(self._to_heading, vectors)

    def compute_offset(self, joint: int, origin_joint: int) -> Array:
        """Return the (clips, frames, 3) vector from `origin_joint` to `joint`, in heading space."""
        return self.to_heading_space(self.get_position(joint) - self.get_position(origin_joint))

    def to_joint_space(self, joint: int, points: Array) -> Array:
        """Transform (clips, frames, 3) world `points` to the local space of `joint`."""
        return rotate_vectors(
            invert_rotations(self.world_rotations[:, :, joint]), points - self.get_position(joint)
        )

    def compute_bend_angle(self, root_joint: int, middle_joint: int, end: int) -> Array:
        """Return the (clips, frames) flexion of `middle_joint` in degrees; 0 is fully extended."""
        upper_bone = normalize_vectors(
            self.get_position(middle_joint) - self.get_position(root_joint)
        )
        lower_bone = normalize_vectors(self.get_position(end) - self.get_position(middle_joint))
        return np.degrees(np.arccos(np.clip(compute_dot_product(upper_bone, lower_bone), -1, 1)))

    def measure_bone_distance(
        self, points: Array, start: int, end: int, fraction_range: tuple[float, float]
    ) -> Array:
        """Return the (clips, frames) distance from world `points` to a segment of a bone.

        `fraction_range` is the segment, as fractions of the bone from joint `start` to joint `end`.
        """
        bone_vector = self.get_position(end) - self.get_position(start)
        offset = points - self.get_position(start)
        fraction = np.clip(
            compute_dot_product(offset, bone_vector)
            / compute_dot_product(bone_vector, bone_vector),
            *fraction_range,
        )
        return compute_norm(offset - fraction[..., None] * bone_vector)

    @cached_property
    def root_velocity(self) -> Array:
        """The smoothed (clips, frames, 2) pelvis velocity in m/s: (left, forward)."""
        velocity = self.to_heading_space(compute_velocity(self.get_position(Joint.PELVIS)))
        return smooth_signal(velocity[..., GROUND_AXES], 3.5, axis=1)

    @cached_property
    def root_speed(self) -> Array:
        """The (clips, frames) norm of `root_velocity`, in m/s."""
        return compute_norm(self.root_velocity)

    @cached_property
    def torso_direction(self) -> Array:
        """The (clips, frames, 3) unit vector from the pelvis to the neck, in heading space."""
        return normalize_vectors(self.compute_offset(Joint.NECK, Joint.PELVIS))

    @cached_property
    def floor_clearance(self) -> Array:
        """The (clips, frames) height of the body surface above the floor."""
        return compute_floor_clearance(self.positions)

    @cached_property
    def is_lying(self) -> Array:
        """The (clips, frames) mask of lying poses."""
        is_supine = self.get_axis(Joint.SPINE3, 2)[..., 1] > 0.65
        max_hip_height = np.where(is_supine, 0.5, 0.3)  # a bridge pose raises the hips
        return (self.get_height(Joint.PELVIS) < max_hip_height) & (
            self.get_height(Joint.SPINE3) < 0.3
        )


def compute_velocity(values: Array) -> Array:
    """Return the derivative per second of (clips, frames, ...) `values`, by central differences."""
    return np.gradient(values, axis=1) * np.float32(FPS)


def compute_slope_degrees(sine: Array) -> Array:
    """Return the elevation in degrees of a unit vector, from its component `sine`."""
    return np.degrees(np.arcsin(np.clip(sine, -1, 1)))
