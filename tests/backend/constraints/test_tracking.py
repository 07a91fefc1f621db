"""Look marks and held marks: the solvers on fixed motions, then with the generator."""

import numpy as np
import pytest

from factories import build_keyed_motion, build_walk_motion
from motiondoor.arrays import GROUND_AXES, X, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.constraints.tracking import apply_tracking_marks
from motiondoor.errors import PlanError, RequestError
from motiondoor.motion.canonical_skeleton import LEGS, Joint
from motiondoor.motion.rotations import compute_angle_between, to_quaternions
from motiondoor.request import Request

FPS = 30
LEG_JOINTS = [Joint.PELVIS, *LEGS[0], *LEGS[1]]
FOOT_JOINTS = [*LEGS[0][2:], *LEGS[1][2:]]
SWAY_MOTION = build_keyed_motion(
    4,
    fps=FPS,
    spine1=[(0, -8, 3), (5, 8, -3), (0, -8, 0)],
    head=[(10, 20, 0), (-10, -20, 0)],
    left_elbow=(0, -20, 0),
    right_elbow=(0, 20, 0),
)


def build_mark(kind, second, point, until=None, **fields):
    return {"kind": kind, "second": second, "point": tuple(point), "until": until, **fields}


def apply_marks(motion, *marks, **fields):
    request = Request.from_fields({"prompt": "stand", "marks": marks, **fields})
    return apply_tracking_marks(motion, request)


def slice_seconds(motion, first_second, last_second):
    return motion[round(first_second * motion.fps) : round(last_second * motion.fps) + 1]


def compute_gaze_error(motion, points):
    """Return the maximum angle in degrees between the head's forward axis and `points`."""
    directions = normalize_vectors(points - motion.positions[:, Joint.HEAD])
    cosines = compute_dot_product(directions, motion.world_rotations[:, Joint.HEAD, :, 2])
    return np.degrees(np.arccos(cosines.clip(-1, 1))).max()


def compute_palm_error(motion, points, hand="right"):
    wrist_joint, sign = (Joint.LEFT_WRIST, 1) if hand == "left" else (Joint.RIGHT_WRIST, -1)
    palm_positions = motion.positions[:, wrist_joint] + motion.world_rotations[:, wrist_joint] @ (
        0.07 * sign * X
    )
    return compute_norm(palm_positions - points).max()


def compute_palm_rotation_range(motion):
    quaternions = to_quaternions(motion.world_rotations[:, Joint.RIGHT_WRIST])
    return np.degrees(compute_angle_between(quaternions, quaternions[:1])).max()


def compute_max_joint_speed(motion):
    """Return the maximum angular speed of a joint, in degrees per second."""
    angles = compute_angle_between(motion.rotations[1:], motion.rotations[:-1])
    return np.degrees(angles).max() * motion.fps


@pytest.mark.parametrize("seed", range(8))
def test_look_is_accurate_eased_and_leaves_the_legs_unchanged(seed):
    rng = np.random.default_rng(seed)
    yaw = np.radians(rng.uniform(-95, 95))
    point = (2 * np.sin(yaw), rng.uniform(0, 3), 2 * np.cos(yaw))
    motion = apply_marks(SWAY_MOTION, build_mark("look", 1, point, until=3))
    assert compute_gaze_error(slice_seconds(motion, 1, 3), point) < 1
    assert compute_max_joint_speed(motion) < 250
    assert np.allclose(motion.positions[:, LEG_JOINTS], SWAY_MOTION.positions[:, LEG_JOINTS])
    assert np.allclose(motion.positions[[0, -1]], SWAY_MOTION.positions[[0, -1]], atol=1e-4)


def test_look_rotation_is_distributed_over_chest_neck_and_head():
    motion = apply_marks(build_keyed_motion(2), build_mark("look", 1, (2, 1.58, 1)))
    forward_axes = motion.world_rotations[20, [Joint.SPINE3, Joint.NECK, Joint.HEAD], :, 2]
    yaws = np.degrees(np.arctan2(forward_axes[:, 0], forward_axes[:, 2]))
    assert (np.diff(yaws, prepend=0) > 10).all()


def test_target_that_passes_behind_respects_the_limits_without_a_discontinuity():
    angles = np.radians(np.linspace(90, 270, 17))
    points = np.stack([2 * np.sin(angles), 1.6 + 0 * angles, 2 * np.cos(angles)], axis=1)
    motion = apply_marks(
        SWAY_MOTION,
        *(build_mark("look", i / 4, target_point) for i, target_point in enumerate(points)),
    )
    chest_forward_axes, head_forward_axes = (
        motion.world_rotations[:, j, :, 2] for j in (Joint.SPINE3, Joint.HEAD)
    )
    assert (
        np.degrees(np.arccos(compute_dot_product(chest_forward_axes, head_forward_axes).min())) < 80
    )
    assert compute_max_joint_speed(motion) < 250


def test_look_between_opposite_sides_passes_through_the_front():
    marks = build_mark("look", 1, (2, 1.6, -0.1)), build_mark("look", 2, (-2, 1.6, -0.1))
    assert compute_max_joint_speed(apply_marks(SWAY_MOTION, *marks)) < 250


def test_looks_follow_a_moving_target_while_walking():
    walk_motion = build_walk_motion()
    times = np.arange(len(walk_motion)) / walk_motion.fps
    points = np.stack([2 * np.sin(times), 1.5 + 0.5 * np.cos(times), 3 + times], axis=1)
    marks = [build_mark("look", times[frame], points[frame]) for frame in range(10, 71, 10)]
    assert compute_gaze_error(apply_marks(walk_motion, *marks)[10:71], points[10:71]) < 2


def test_key_pose_and_fixed_head_take_precedence_over_a_look():
    look_mark = build_mark("look", 1, (2, 1, 1), until=3)
    key_pose_motion = apply_marks(
        SWAY_MOTION, look_mark, poses=[{"second": 2, "pose": SWAY_MOTION}]
    )
    assert np.allclose(key_pose_motion.positions[60], SWAY_MOTION.positions[60], atol=1e-4)
    fixed_head_motion = apply_marks(
        SWAY_MOTION, look_mark, over=SWAY_MOTION, start=0, parts=["legs"]
    )
    assert np.array_equal(fixed_head_motion.rotations, SWAY_MOTION.rotations)


@pytest.mark.parametrize("seed", range(8))
def test_held_touch_is_steady_and_unaffected_by_a_look(seed):
    rng = np.random.default_rng(seed)
    point = rng.uniform((-0.4, 0.5, 0.3), (0.1, 1.6, 0.55))
    touch_mark = build_mark("touch", 1, point, until=3)
    motion = apply_marks(SWAY_MOTION, touch_mark)
    hold_segment = slice_seconds(motion, 1, 3)
    assert compute_palm_error(hold_segment, point) < 0.005
    assert compute_palm_rotation_range(hold_segment) < 1
    assert compute_max_joint_speed(motion) < 700
    assert np.allclose(
        motion.positions[:, FOOT_JOINTS], SWAY_MOTION.positions[:, FOOT_JOINTS], atol=1e-3
    )
    look_motion = apply_marks(
        SWAY_MOTION, touch_mark, build_mark("look", 1, (rng.uniform(-3, 3), 1.5, 2), 3)
    )
    assert compute_palm_error(slice_seconds(look_motion, 1, 3), point) < 0.005
    assert compute_palm_rotation_range(slice_seconds(look_motion, 1, 3)) < 1


def test_touches_follow_a_moving_target():
    times = np.arange(len(SWAY_MOTION)) / FPS
    points = np.stack([0.2 * np.cos(times * 2), 1.2 + 0.1 * times, 0.4 + 0 * times], axis=1)
    marks = [
        build_mark("touch", frame / FPS, points[frame], hand="left") for frame in range(30, 91, 6)
    ]
    assert compute_palm_error(apply_marks(SWAY_MOTION, *marks)[30:91], points[30:91], "left") < 0.01


def test_unreachable_held_touch_is_rejected():
    with pytest.raises(PlanError, match="beyond the right hand's reach"):
        apply_marks(SWAY_MOTION, build_mark("touch", 1, (0, 1.2, 2), until=2))


@pytest.mark.parametrize("until", [0.5, 2.5])
def test_until_outside_its_range_is_rejected(until):
    marks = [build_mark("look", 1, (0, 1, 1), until), build_mark("look", 2, (1, 1, 1))]
    with pytest.raises(RequestError, match=rf"marks\[0\].until .* 1, and 2 s.* got {until}"):
        apply_marks(SWAY_MOTION, *marks)


def test_until_exceeding_the_duration_is_rejected(generator):
    with pytest.raises(RequestError, match=r"at most 2\.00 s"):
        generator.generate("stand", 2, marks=[build_mark("look", 1, (0, 1, 1), until=3)])


def test_look_does_not_change_the_generated_legs(generator):
    baseline_motion = generator.generate("walk", 3, 1)
    motion = generator.generate("walk", 3, 1, marks=[build_mark("look", 1, (3, 2, 9), until=2)])
    assert compute_gaze_error(slice_seconds(motion, 1, 2), (3, 2, 9)) < 5
    assert np.allclose(
        motion.positions[:, LEG_JOINTS], baseline_motion.positions[:, LEG_JOINTS], atol=1e-5
    )


def test_touch_is_held_across_blocks(generator):
    point, blocks = (0, 1.1, 2), [{"prompt": prompt, "seconds": 3} for prompt in ("walk", "talk")]
    motion = generator.generate(seed=1, blocks=blocks, marks=[build_mark("touch", 2.5, point, 5)])
    assert compute_palm_error(slice_seconds(motion, 2.5, 5), point) < 0.01
    assert compute_palm_rotation_range(slice_seconds(motion, 2.5, 5)) < 1


def test_character_walks_with_a_moving_target(generator):
    marks = [build_mark("touch", 1 + i / 2, (-0.2, 1.1, 0.5 + 0.3 * i)) for i in range(6)]
    motion = generator.generate("stand", seed=1, marks=marks)
    for mark in marks:
        mark_segment = slice_seconds(motion, mark["second"], mark["second"])
        assert compute_palm_error(mark_segment, mark["point"]) < 0.01


@pytest.mark.parametrize(("kind", "height"), [("stand", 0), ("sit", 0.45)])
def test_held_mark_delays_the_next_walk(generator, kind, height):
    marks = [build_mark(kind, 3, (0, height, 1.5), until=5), build_mark("stand", 9, (2, 0, 1))]
    hold_segment = slice_seconds(generator.generate("walk", seed=1, marks=marks), 3, 5)
    assert compute_norm(hold_segment.pelvis[:, GROUND_AXES] - (0, 1.5)).max() < 0.1
    assert np.ptp(hold_segment.pelvis[:, 1]) < 0.15


def test_table_height_overrides_a_reach_for_the_floor(generator):
    touch_mark = build_mark("touch", 2, (-0.2, 0.95, 0.45), until=2.5)
    motion = generator.generate("pick up a box from the floor", seed=1, marks=[touch_mark])
    assert motion.pelvis[:, 1].min() > 0.8
    assert motion.positions[:, Joint.HEAD, 1].min() > 1.2


def test_seated_character_stays_seated_for_a_touch(generator):
    sit_mark = build_mark("sit", 2, (0, 0.45, 0), facing=0)
    touch_mark = build_mark("touch", 4, (-0.2, 0.75, 0.5), until=5)
    motion = generator.generate(
        "sit down, then pick up a box", seed=1, marks=[sit_mark, touch_mark]
    )
    assert motion.pelvis[2 * FPS :, 1].max() < 0.72
