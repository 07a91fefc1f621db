"""Root motion: the smoothed ground-plane trajectory and heading of the pelvis."""

from dataclasses import dataclass

import numpy as np

from motiondoor.arrays import Array, X, Z
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.motion.heading import compute_heading
from motiondoor.motion.motion import Motion
from motiondoor.motion.resample import smooth_signal
from motiondoor.motion.rotations import build_yaw_rotation

SMOOTHING_SECONDS = 0.35
# A smaller pelvis yaw is part of the pose, and does not change the root's heading.
MAX_STANCE_YAW = np.radians(35)


@dataclass(frozen=True)
class RootTransform:
    """A ground-plane `position` in meters, and a yaw `facing` in radians, positive to the left."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    facing: float = 0.0

    def to_world(self, motion: Motion) -> Motion:
        """Transform `motion` from root space to world space."""
        return motion.rotate_yaw(self.facing).translate_root(np.array(self.position))

    def to_local(self, motion: Motion) -> Motion:
        """Transform `motion` from world space to root space."""
        return motion.translate_root(-np.array(self.position)).rotate_yaw(-self.facing)


def get_initial_root_transform(motion: Motion, min_yaw: float = MAX_STANCE_YAW) -> RootTransform:
    """Return the root transform of frame 0. A yaw of at most `min_yaw` radians becomes 0."""
    facing_angle = float(compute_facing_angles(motion[: round(motion.fps)])[0])
    x, _, z = motion.pelvis[0].tolist()
    return RootTransform((x, 0.0, z), facing_angle if abs(facing_angle) > min_yaw else 0.0)


def compute_facing_angles(motion: Motion) -> Array:
    """Return the (frames,) unwrapped heading in radians; 0 faces +Z."""
    return compute_heading(motion.world_rotations[:, Joint.PELVIS], motion.fps)


def compute_root_track(motion: Motion, loop: bool = False) -> tuple[Array, Array]:
    """Return the (frames, 3) translation in meters and (frames,) yaw in radians from frame 0.

    With `loop`, a cycle that does not turn has a constant velocity.
    """
    track = np.column_stack([motion.pelvis * (X + Z), compute_facing_angles(motion)])
    if loop and not (cycle_transform := compute_cycle_transform(motion)).facing:
        track = np.arange(len(motion))[:, None] / len(motion) * (*cycle_transform.position, 0)
    else:
        track = smooth_signal(track, SMOOTHING_SECONDS * motion.fps)
    return track[:, :3] - track[0, :3], track[:, 3] - track[0, 3]


def compute_cycle_transform(motion: Motion) -> RootTransform:
    """Return the root transform from a loop's frame 0 to frame 0 of its next cycle."""
    if len(motion) < 4:
        return RootTransform()
    track = np.column_stack([motion.pelvis * (X + Z), compute_facing_angles(motion)])
    yaw = float(track[-1, 3] - track[0, 3]) * len(motion) / (len(motion) - 1)
    yaw *= abs(yaw) > MAX_STANCE_YAW
    # Interpolate the displacement across the seam from the two displacements on each side.
    displacements = np.diff(track[:, :3], axis=0)
    next_displacements, previous_displacements = (
        build_yaw_rotation(yaw) @ displacements[:2].T,
        displacements[-2:].T,
    )
    seam_displacement = (
        4 * (next_displacements[:, 0] + previous_displacements[:, 1])
        - next_displacements[:, 1]
        - previous_displacements[:, 0]
    ) / 6
    x, _, z = (track[-1, :3] + seam_displacement - build_yaw_rotation(yaw) @ track[0, :3]).tolist()
    return RootTransform((x, 0.0, z), yaw)


def remove_root_translation(motion: Motion, loop: bool = False) -> Motion:
    """Subtract the root's translation, keeping the pelvis's oscillation about it."""
    return motion.translate_root(-compute_root_track(motion, loop)[0])
