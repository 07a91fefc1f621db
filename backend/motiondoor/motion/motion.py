"""A motion on the canonical skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.canonical_skeleton import (
    CANONICAL_SKELETON,
    JOINT_NAMES,
    MIRRORED_JOINTS,
    REFLECTION_SIGNS,
    compute_joint_positions,
)
from motiondoor.motion.fingers import (
    RELAXED_CURL,
    compute_finger_quaternions,
    convert_angles_to_curls,
    convert_curls_to_angles,
)
from motiondoor.motion.rotations import (
    build_yaw_rotation,
    from_quaternions,
    to_quaternions,
    unwrap_quaternions,
)


@dataclass(frozen=True, eq=False)
class Motion:
    """A clip in meters, with Y up and the floor at 0. Identity rotations give the T-pose."""

    rotations: Array  # (frames, 22, 4) relative to the parent, xyzw
    pelvis: Array  # (frames, 3)
    fps: float
    # (frames, 2 hands, 2): the curl of the index finger and of the others, from 0 to 1.
    fingers: Array | None = None
    loop: bool = False  # frame 0 follows the last frame; slicing and concatenation clear it
    # (frames, 2 hands, 5, 5) radians, as in motion.fingers. If set, `fingers` is derived from it.
    finger_angles: Array | None = None

    joint_names = JOINT_NAMES

    def __post_init__(self) -> None:
        if self.finger_angles is not None:
            object.__setattr__(self, "fingers", convert_angles_to_curls(self.finger_angles))

    @classmethod
    def from_world(cls, world_rotations: Array, pelvis: Array, fps: float) -> "Motion":
        """Build a motion from (frames, 22, 3, 3) world rotations and (frames, 3) positions."""
        return cls(
            unwrap_quaternions(to_quaternions(CANONICAL_SKELETON.to_local(world_rotations))),
            pelvis,
            fps,
        )

    def __len__(self) -> int:
        return len(self.pelvis)

    def __getitem__(self, frames: slice) -> "Motion":
        finger_curls = None if self.fingers is None else self.fingers[frames]
        angles = None if self.finger_angles is None else self.finger_angles[frames]
        return Motion(
            self.rotations[frames],
            self.pelvis[frames],
            self.fps,
            finger_curls,
            finger_angles=angles,
        )

    def get_finger_angles(self) -> Array:
        """Return (frames, 2, 5, 5) radians: `finger_angles`, else the curls', else relaxed."""
        if self.finger_angles is not None:
            return self.finger_angles
        curls = np.full((len(self), 2, 2), RELAXED_CURL) if self.fingers is None else self.fingers
        return convert_curls_to_angles(curls)

    def compute_rotations_with_fingers(self) -> Array:
        """Return (frames, 52, 4) parent-relative xyzw rotations of `SKELETON_WITH_FINGERS`."""
        finger_quaternions = unwrap_quaternions(
            compute_finger_quaternions(self.get_finger_angles())
        )
        return np.concatenate([self.rotations, finger_quaternions], axis=1)

    @property
    def seconds(self) -> float:
        """The duration in seconds."""
        return len(self) / self.fps

    @cached_property
    def world_rotations(self) -> Array:
        """The (frames, 22, 3, 3) world rotations, which are identity in the T-pose."""
        return CANONICAL_SKELETON.to_world(from_quaternions(self.rotations))

    @cached_property
    def positions(self) -> Array:
        """The (frames, 22, 3) world positions in meters."""
        return compute_joint_positions(self.world_rotations, self.pelvis)

    def translate_root(self, offset: Array) -> "Motion":
        """Return a copy translated by the (3,) or (frames, 3) world `offset` in meters."""
        return replace(self, pelvis=self.pelvis + offset)

    def rotate_yaw(self, radians: float) -> "Motion":
        """Return a copy rotated about the world Y axis; positive `radians` turn left."""
        yaw_rotation, rotations = build_yaw_rotation(radians), self.rotations.copy()
        rotations[:, 0] = unwrap_quaternions(
            to_quaternions(yaw_rotation @ from_quaternions(rotations[:, 0]))
        )
        return replace(self, rotations=rotations, pelvis=self.pelvis @ yaw_rotation.T)

    def mirror_sides(self) -> "Motion":
        """Return a copy reflected across the plane x = 0, with left and right joints swapped."""
        quaternion_signs = np.array([1, -1, -1, 1], self.rotations.dtype)
        finger_curls = None if self.fingers is None else self.fingers[:, ::-1]
        rotations = self.rotations[:, MIRRORED_JOINTS] * quaternion_signs
        angles = None if self.finger_angles is None else self.finger_angles[:, ::-1]
        pelvis = self.pelvis * REFLECTION_SIGNS
        return replace(
            self, rotations=rotations, pelvis=pelvis, fingers=finger_curls, finger_angles=angles
        )


def concatenate_motions(motions: Sequence[Motion]) -> Motion:
    """Concatenate `motions` in time, without aligning or blending them."""
    finger_curls = [
        np.full((len(motion), 2, 2), RELAXED_CURL) if motion.fingers is None else motion.fingers
        for motion in motions
    ]
    angles = None
    if any(motion.finger_angles is not None for motion in motions):
        angles = np.concatenate([motion.get_finger_angles() for motion in motions])
    return Motion(
        unwrap_quaternions(np.concatenate([motion.rotations for motion in motions])),
        np.concatenate([motion.pelvis for motion in motions]),
        motions[0].fps,
        np.concatenate(finger_curls),
        finger_angles=angles,
    )
