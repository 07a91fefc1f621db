"""Rigs and helpers that the retargeting tests share."""

import numpy as np

from motiondoor.arrays import Y
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, CANONICAL_SKELETON, Joint
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget.armature import Armature, Bone
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.mocap_calibration import calibrate_rest_pose
from motiondoor.retarget.skin import SkinnedMesh, measure_shape
from motiondoor.retarget.solver import retarget_to_body

TORSO_RADIUS = 0.3


def build_rig(skeleton):
    joints = zip(skeleton.names, skeleton.parents, skeleton.rest, strict=True)
    bones = [Bone(*joint, joint[2] + 0.01, np.eye(3), np.eye(3)) for joint in joints]
    return ControlRig.from_armature(Armature(tuple(bones)))


def build_wide_character():
    """Return a rig whose shoulders are on a cylindrical torso, and the shape of that mesh."""
    rest_positions = CANONICAL_SKELETON.rest.copy()
    for arm, sign in zip(ARM_JOINTS, (1, -1), strict=True):
        rest_positions[arm[1:], 0] += sign * (TORSO_RADIUS - 0.17)
    rig = build_rig(Skeleton(CANONICAL_SKELETON.names, CANONICAL_SKELETON.parents, rest_positions))
    angles, indices = np.linspace(0, 2 * np.pi, 33), np.arange(32)
    ring_vertices = TORSO_RADIUS * np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    triangles = np.concatenate(
        [indices[:, None] + corner_offsets for corner_offsets in ((0, 1, 33), (1, 34, 33))]
    )
    vertices = np.concatenate([ring_vertices + 0.9 * Y, ring_vertices + 1.5 * Y])
    return rig, measure_shape(rig, [SkinnedMesh(vertices, triangles, lambda _: Joint.SPINE2)])


def retarget_round_trip(take):
    return retarget_to_body(*calibrate_rest_pose(take, None), np.zeros(3))
