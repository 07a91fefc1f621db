import numpy as np
import pytest

from factories import build_random_motion
from motiondoor.arrays import compute_norm
from motiondoor.motion.root_motion import RootTransform
from motiondoor.retarget.armature import Armature, Bone
from motiondoor.retarget.baking import BakeOptions, bake_motion
from motiondoor.retarget.constraint_evaluator import ConstraintEvaluator
from motiondoor.retarget.control_rig import ControlRig
from rig_families import RIG_FAMILIES, build_skeleton


@pytest.mark.parametrize("family", [name for name in RIG_FAMILIES if name != "mmd_tools"])
def test_deform_bones_follow_their_nearest_body_joint(family):
    """Includes sibling twist bones, duplicate legs, and bones that are parented to the root."""
    skeleton, roles = build_skeleton(family)
    bones = tuple(
        Bone(
            name,
            parent,
            head_position,
            head_position + 0.05,
            np.eye(3),
            np.eye(3),
            False,
            True,
            True,
            (),
        )
        for name, parent, head_position in zip(
            skeleton.names, skeleton.parents, skeleton.rest, strict=True
        )
    )
    rig = ControlRig.from_armature(Armature(bones))
    bake_result = bake_motion(
        build_random_motion(1).translate_root(np.array([2, 1, 0])),
        rig,
        RootTransform(),
        BakeOptions("HIPS"),
    )
    evaluator = ConstraintEvaluator(rig.armature, bake_result.expected)
    positions = np.stack(
        [evaluator._evaluate_bone(bone).position[-1] for bone in range(len(bones))]
    )
    role_joints = list(roles.values())
    for bone in np.flatnonzero(skeleton.rest[:, 1] > 0.05):
        rest_distances, posed_distances = (
            compute_norm(points[role_joints] - points[bone])
            for points in (skeleton.rest, positions)
        )
        if not (
            rig.humanoid.names.has_keyword(bone, "ik")
            or bone in skeleton.get_ancestors(roles["hips"])
        ):
            is_nearest = rest_distances < rest_distances.min() + 0.01
            assert (posed_distances - rest_distances)[is_nearest].min() < 0.06, bones[bone].name
