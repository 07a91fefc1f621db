from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from factories import (
    build_keyed_motion,
    build_random_motion,
)
from motiondoor.arrays import Y, compute_norm
from motiondoor.constraints.self_contact import (
    REGIONS,
    correct_arms,
    detect_flat_palms,
    measure_gaps,
)
from motiondoor.inference.encoded_plan import EncodedPlan
from motiondoor.motion.canonical_skeleton import ARM_JOINTS, Joint
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, load_vocabulary
from motiondoor.plan.schema import PART_NAMES
from motiondoor.retarget.hand_contacts import PALM_OFFSET

FPS = 30.0


def build_encoded_plan(*periods):
    """Return a plan of one token per period; a period lists the attributes of both arms."""
    index_by_name = load_vocabulary(KIND_BY_PART[PART_NAMES[1]]).index_by_name
    attribute_weights = np.zeros((len(periods), len(PART_NAMES), len(index_by_name)))
    for period_weights, attributes in zip(attribute_weights, periods, strict=True):
        period_weights[1:3, [index_by_name[attribute] for attribute in attributes]] = 1
    # Set only the fields that has_attribute reads, so that no model is needed.
    encoded_plan = EncodedPlan.__new__(EncodedPlan)
    vars(encoded_plan).update(
        phrases=attribute_weights,
        period_of_token=np.arange(len(periods)),
        is_attribute_aligned=True,
    )
    return encoded_plan


def apply_contacts(motion, *periods, sides=(0, 1)):
    period_positions = np.arange(len(motion)) / len(motion) * len(periods)
    return correct_arms(motion, build_encoded_plan(*periods), period_positions, sides)


def test_motion_without_collisions_is_unchanged():
    motion = build_keyed_motion(1, left_shoulder=[(0, 0, -60), (0, -60, 20)])
    assert np.allclose(apply_contacts(motion, []).positions, motion.positions, atol=1e-9)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from([0, 1]))
def test_only_the_selected_arm_changes(seed, frame_count, side):
    motion = build_random_motion(seed, frame_count, size=3)
    corrected_motion = apply_contacts(
        motion, ["on_hip", "hands_together"], ["on_floor"], sides=[side]
    )
    assert np.isfinite(corrected_motion.rotations).all()
    original_rotations, corrected_rotations = (
        np.delete(clip.rotations, ARM_JOINTS[side][1:], 1) for clip in (motion, corrected_motion)
    )
    assert np.array_equal(original_rotations, corrected_rotations)


def test_contact_is_enforced_only_in_its_period():
    shoulder_rotation = Rotation.from_euler("xz", (-90, 50), degrees=True).as_rotvec(degrees=True)
    motion = build_keyed_motion(6, fps=FPS, left_shoulder=shoulder_rotation, left_elbow=(0, -75, 0))
    corrected_motion = apply_contacts(motion, [], ["on_head"], [])
    original_distances, corrected_distances = (
        compute_norm(measure_gaps(clip, 0, REGIONS["on_head"]))
        for clip in (motion, corrected_motion)
    )
    assert original_distances[90] > 0.12
    assert corrected_distances[90] < 0.02
    assert np.allclose(corrected_motion.positions[[0, -1]], motion.positions[[0, -1]], atol=1e-3)
    assert compute_norm(np.diff(corrected_motion.positions, axis=0)).max() * FPS < 0.8


@pytest.mark.parametrize("attribute", ["on_head", "at_foot", "on_floor", "on_other_shoulder"])
def test_distant_contact_is_not_enforced(attribute):
    motion = build_keyed_motion(2)
    assert np.allclose(apply_contacts(motion, [attribute]).positions, motion.positions, atol=1e-9)


def test_hands_together_is_enforced_except_with_claps():
    motion = build_keyed_motion(
        1,
        fps=FPS,
        left_shoulder=(0, -70, 0),
        right_shoulder=(0, 70, 0),
        left_elbow=(0, -55, 0),
        right_elbow=(0, 55, 0),
    )

    def measure_spacing(clip):
        palm_positions = clip.positions[15, 20:] + clip.world_rotations[15, 20:, :, 0] * [
            [PALM_OFFSET],
            [-PALM_OFFSET],
        ]
        return compute_norm(palm_positions[0] - palm_positions[1])

    assert measure_spacing(apply_contacts(motion, ["hands_together", "claps"])) > 0.15
    assert measure_spacing(apply_contacts(motion, ["hands_together"])) < 0.05


def test_floor_contact_aligns_the_palm_with_the_floor():
    motion = build_keyed_motion(
        1, fps=FPS, hips=(90, 0, 0), left_shoulder=(0, -40, 0), left_elbow=(0, -90, 0)
    )
    motion = motion.translate_root((0.15 - motion.positions[0, Joint.LEFT_WRIST, 1]) * Y)
    corrected_motion = apply_contacts(motion, ["on_floor"], sides=[0])
    assert np.allclose(corrected_motion.positions[:, Joint.LEFT_WRIST, 1], 0.025, atol=0.01)
    assert (
        corrected_motion.world_rotations[:, Joint.LEFT_WRIST, 1, 1] > np.cos(np.radians(8))
    ).all()
    assert np.allclose(detect_flat_palms(replace(corrected_motion, loop=True)), (1, 0))
