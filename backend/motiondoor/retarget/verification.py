"""Comparison of a rig's evaluated limbs with the transforms that baking intended."""

from collections.abc import Mapping, Sequence

import numpy as np

from motiondoor.arrays import Array, compute_dot_product, normalize_vectors
from motiondoor.retarget.constraint_evaluator import RigidTransform
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.sampled_animation import SampledAnimation

_MIN_SEGMENT_COSINE = np.cos(np.radians(25))


def find_deviating_bone(
    rig: ControlRig,
    expected: Mapping[int, RigidTransform],
    actual: SampledAnimation,
    frame_indices: Sequence[int],
) -> tuple[int, int] | None:
    """Return a limb bone that is over 25 degrees off, and its worst frame index, or else None.

    `expected` has every frame, by bone, and `actual` has `frame_indices`. Both are in rig space.
    """
    for limb in rig.limbs:
        joints = [limb.upper, limb.lower, limb.end]
        expected_points: list[Array] = []
        actual_points: list[Array] = []
        for joint in joints:
            bone = rig.body_bones[joint]
            # The offset is nonzero only for a virtual wrist.
            offset = rig.humanoid.skeleton.rest[joint] - rig.armature.bones[bone].head
            expected_points.append(
                expected[bone].apply_offset(offset).position[list(frame_indices)]
            )
            actual_points.append(actual.positions[:, bone] + actual.rotations[:, bone] @ offset)
        cosines = compute_dot_product(
            normalize_vectors(np.diff(expected_points, axis=0)),
            normalize_vectors(np.diff(actual_points, axis=0)),
        )
        for joint, segment_cosines in zip(joints, cosines, strict=False):
            if segment_cosines.min() < _MIN_SEGMENT_COSINE:
                return rig.body_bones[joint], frame_indices[int(segment_cosines.argmin())]
    return None
