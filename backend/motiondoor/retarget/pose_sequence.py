"""The mutable per-frame pose of a humanoid in canonical space, on which solvers operate."""

import numpy as np

from motiondoor.arrays import Array
from motiondoor.motion.ik import solve_two_bone_ik
from motiondoor.motion.rotations import rotate_vectors
from motiondoor.retarget.bone_mapping.schema import Limb
from motiondoor.retarget.humanoid import Humanoid


class PoseSequence:
    """`world_rotations` is joint -> (frames, 3, 3), and `hips` is (frames, 3) positions.

    A joint without an entry is not animated, and follows its parent.
    """

    def __init__(self, humanoid: Humanoid, world_rotations: dict[int, Array], hips: Array) -> None:
        self.humanoid, self.world_rotations, self.hips = humanoid, world_rotations, hips
        self.rest = humanoid.to_canonical_points(humanoid.skeleton.rest)

    def find_animated_ancestor(self, joint: int) -> int:
        """Return `joint` if it is animated, or else its nearest animated ancestor or the hips."""
        while joint >= 0 and joint not in self.world_rotations:
            joint = self.humanoid.skeleton.parents[joint]
        return joint if joint >= 0 else self.humanoid.bones.hips

    def get_rotation(self, joint: int) -> Array:
        """Return the (frames, 3, 3) world rotations of `joint`."""
        return self.world_rotations[self.find_animated_ancestor(joint)]

    def compute_position(self, joint: int) -> Array:
        """Return the (frames, 3) positions of `joint`."""
        if joint == self.humanoid.bones.hips:
            return self.hips
        ancestor = self.find_animated_ancestor(self.humanoid.skeleton.parents[joint])
        return self.transform_point(ancestor, self.rest[joint])

    def compute_positions(self) -> dict[int, Array]:
        """Return joint -> (frames, 3) positions, for every animated joint."""
        skeleton, hips = self.humanoid.skeleton, self.humanoid.bones.hips
        positions = {hips: self.hips}
        for joint in skeleton.get_descendants(hips):
            if joint in self.world_rotations:
                ancestor = self.find_animated_ancestor(skeleton.parents[joint])
                offset = self.rest[joint] - self.rest[ancestor]
                positions[joint] = positions[ancestor] + self.world_rotations[ancestor] @ offset
        return positions

    def transform_point(self, joint: int, rest_point: Array) -> Array:
        """Return the (frames, 3) positions of a (3,) `rest_point` that is attached to `joint`."""
        return self.compute_position(joint) + self.get_rotation(joint) @ (
            rest_point - self.rest[joint]
        )

    def transform_tpose_axis(self, joint: int, axis: Array) -> Array:
        """Return the (frames, 3) world directions of a (3,) T-pose `axis` attached to `joint`."""
        return self.get_rotation(joint) @ (
            self.humanoid.rig_to_body @ (axis @ self.humanoid.rest_to_tpose[joint])
        )

    def compute_limb_length(self, limb: Limb) -> float:
        """Return the summed length of the limb's two segments, in metres."""
        rest_positions = self.rest[[limb.upper, limb.lower, limb.end]]
        return float(np.linalg.norm(np.diff(rest_positions, axis=0), axis=1).sum())

    def solve_limb_ik(self, limb: Limb, target: Array, hinge_axis: Array) -> None:
        """Move the limb's end to the (frames, 3) `target`, preserving its world rotation.

        `hinge_axis` is the (3,) axis of the knee or elbow in the T-pose.
        """
        root_position, middle_position, end_position = map(
            self.compute_position, (limb.upper, limb.lower, limb.end)
        )
        upper_correction, lower_correction = solve_two_bone_ik(
            root_position,
            middle_position,
            end_position,
            target,
            self.transform_tpose_axis(limb.upper, hinge_axis),
        )
        self.world_rotations[limb.upper] = upper_correction @ self.world_rotations[limb.upper]
        self.world_rotations[limb.lower] = lower_correction @ self.world_rotations[limb.lower]

    def slice_frames(self, frames: slice) -> "PoseSequence":
        """Return the poses of `frames`."""
        world_rotations = {
            joint: rotation[frames] for joint, rotation in self.world_rotations.items()
        }
        return PoseSequence(self.humanoid, world_rotations, self.hips[frames])

    def apply_root_transform(self, root_rotation: Array, translation: Array) -> None:
        """Apply a (frames, 3, 3) rotation about the origin, then a (frames, 3) translation."""
        self.world_rotations = {
            joint: root_rotation @ rotation for joint, rotation in self.world_rotations.items()
        }
        self.hips = rotate_vectors(root_rotation, self.hips) + translation
