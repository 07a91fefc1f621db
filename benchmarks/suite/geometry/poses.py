"""What is true of a single frame. One-sided poses are the right side's."""

from benchmarks.suite.geometry import measures as m
from benchmarks.suite.geometry.checks import mirror_sides, require_both_sides, require_either_side
from benchmarks.suite.geometry.signals import Signal

# The whole body.
IN_PLACE = m.SPEED < 0.35
ROOT_MOVING = m.SPEED > 0.25
ON_FEET = require_both_sides(m.KNEE_Y > 0.2) & (m.LOWER_SOLE_Y < 0.1)
UPRIGHT_POSE = (m.PELVIS_Y > 0.8) & (m.TRUNK_TILT < 30)
STANDING_POSE = UPRIGHT_POSE & IN_PLACE & require_both_sides(m.SOLE_Y < 0.1)
# Falling freely tells flight from standing on a prop or floating.
AIRBORNE_POSE = (
    (m.LOWER_SOLE_Y > 0.03)
    & (m.PELVIS_Y.compute_derivative().compute_derivative() < -3)
    & (m.PELVIS_Y > 0.8)
)
GROUND_CONTACT = m.LOWER_SOLE_Y < 0.03
RUNNING_GAIT = AIRBORNE_POSE.compute_local_max(0.4) | (m.SPEED > 1.8)
# A running stride is flight too, but it stays low.
JUMPING_POSE = AIRBORNE_POSE & (m.PELVIS_Y > 1.0) & ((m.SPEED < 1.8) | (m.PELVIS_Y > 1.13))
# No chair is visible, so sitting is told from squatting by weight behind the feet.
_FEET_FORWARD_OFFSET = (m.FOOT_FORWARD_OFFSET + mirror_sides(m.FOOT_FORWARD_OFFSET)) * 0.5
CROUCHED_POSE = (
    (m.PELVIS_Y < 0.76)
    & require_both_sides(m.KNEE_BEND > 45)
    & ON_FEET
    & (_FEET_FORWARD_OFFSET < 0.2)
)
SQUATTING_POSE = (
    CROUCHED_POSE & (m.PELVIS_Y < 0.66) & require_both_sides(m.KNEE_BEND > 75) & (m.TRUNK_TILT < 65)
)
SEATED = (
    m.PELVIS_Y.is_in_range(0.38, 0.75)
    & (m.TRUNK_TILT < 50)
    & require_both_sides(m.KNEE_Y > 0.3)
    & (_FEET_FORWARD_OFFSET > 0.17)
    & IN_PLACE
)
PELVIS_ON_FLOOR = m.PELVIS_Y < 0.3
SEATED_ON_FLOOR = PELVIS_ON_FLOOR & (m.TRUNK_TILT < 55) & require_either_side(m.ANKLE_Y < 0.2)
SITTING_POSE = SEATED | SEATED_ON_FLOOR
LYING_POSE = PELVIS_ON_FLOOR & (m.HEAD_Y < 0.45)
SUPINE_POSE, PRONE_POSE = (
    LYING_POSE & (m.CHEST_NORMAL_Y > 0.5),
    LYING_POSE & (m.CHEST_NORMAL_Y < -0.5),
)
KNEE_ON_FLOOR = (
    (m.KNEE_Y < 0.17) & (m.KNEE_BEND > 55) & (m.PELVIS_Y > 0.22) & (m.FOOT_FORWARD_OFFSET < 0.1)
)
KNEELING_POSE = require_either_side(KNEE_ON_FLOOR) & (m.TRUNK_TILT < 55)
ON_ONE_KNEE = KNEE_ON_FLOOR & mirror_sides(m.KNEE_Y > 0.3) & (m.TRUNK_TILT < 55)
ON_BOTH_KNEES = require_both_sides(KNEE_ON_FLOOR) & (m.TRUNK_TILT < 55)
QUADRUPED_POSE = (
    (m.TRUNK_TILT > 55)
    & (m.PELVIS_Y < 0.75)
    & require_either_side(m.HAND_Y < 0.18)
    & (m.CHEST_NORMAL_Y < -0.4)
)
PLANK = (
    (m.CHEST_NORMAL_Y < -0.6)
    & require_both_sides((m.HAND_Y < 0.2) & (m.KNEE_BEND < 40))
    & (m.PELVIS_Y < 0.6)
)
INVERTED_POSE = m.HEAD_Y < m.PELVIS_Y - 0.3
BENT_OVER = (m.TRUNK_PITCH > 35) & (m.PELVIS_Y > 0.7)
BOWING_POSE = (
    (m.TRUNK_PITCH > 28)
    & (m.PELVIS_Y > 0.78)
    & IN_PLACE
    & require_both_sides(m.HAND_FORWARD_OFFSET < 0.25)
)

# Legs.
FOOT_RAISED = (m.SOLE_Y > 0.1) & mirror_sides(m.SOLE_Y < 0.07) & (m.PELVIS_Y > 0.7)
KNEE_RAISED = (m.KNEE_Y > m.PELVIS_Y - 0.25) & (m.KNEE_BEND > 55) & (m.SOLE_Y > 0.15) & UPRIGHT_POSE
KICKING_POSE = (
    (m.ANKLE_Y > 0.38)
    & (m.KNEE_BEND < 55)
    & (m.compute_norm(m.project_to_ground(m.ANKLE_POSITION - m.PELVIS_POSITION)) > 0.45)
    & (m.FOOT_SPEED.compute_local_max(0.25) > 2.5)
    & (mirror_sides(m.ANKLE_Y) + 0.2 < m.ANKLE_Y)
    & (m.HEAD_Y > 0.9)
    & (m.SPEED < 2)
)
LUNGING_POSE = (
    (m.STRIDE_LENGTH > 0.55)
    & (m.KNEE_BEND > 50)
    & m.PELVIS_Y.is_in_range(0.35, 0.78)
    & (m.SPEED < 0.7)
)
ON_TIPTOE = require_both_sides((m.ANKLE_Y > 0.115) & (m.get_height(m.TOE_POSITION) < 0.07)) & (
    m.PELVIS_Y > 0.94
)


def is_hand_in_box(
    out: tuple[float, float] = (-1, 1),
    up: tuple[float, float] = (-1, 1),
    ahead: tuple[float, float] = (-1, 1),
) -> Signal:
    """The wrist is in a box, measured from the middle of the shoulders in the chest's frame."""
    return (
        m.HAND_LOCAL_X.is_in_range(*out)
        & m.HAND_LOCAL_Y.is_in_range(*up)
        & m.HAND_LOCAL_Z.is_in_range(*ahead)
    )


# Arms. The wrist is a hand's length from what the fingers touch, hence the loose distances.
STRAIGHT_ARM = m.ELBOW_BEND < 45
HAND_STATIONARY = m.HAND_SPEED < 0.5
ARM_LOWERED = m.HAND_ELEVATION < -0.3
HAND_LIFTED = m.HAND_LOCAL_Y > -0.35
HAND_HIGH = m.HAND_ELEVATION > 0
HAND_OVERHEAD = (m.HAND_Y > m.HEAD_Y + 0.13) & (m.HAND_ELEVATION > 0.28) & (m.TRUNK_TILT < 50)
ARM_FORWARD = (m.HAND_FORWARD_OFFSET > 0.36) & m.HAND_ELEVATION.is_in_range(-0.22, 0.25)
ARM_SIDEWAYS = is_hand_in_box(out=(0.55, 1), up=(-0.24, 0.24))

HAND_AT_HEAD = (m.HAND_TO_HEAD < 0.28) & (m.HAND_LOCAL_Y > -0.02)
HAND_AT_FACE = (m.HAND_TO_HEAD < 0.3) & is_hand_in_box(
    out=(-0.15, 0.17), up=(-0.06, 0.3), ahead=(0.07, 1)
)
HAND_AT_EAR = (m.HAND_TO_HEAD < 0.26) & is_hand_in_box(
    out=(0.07, 0.27), up=(-0.04, 0.27), ahead=(-0.1, 0.2)
)
HAND_AT_BROW = (
    (m.HAND_TO_HEAD < 0.33) & is_hand_in_box(up=(0.1, 0.38), ahead=(0.03, 1)) & (m.ELBOW_BEND > 80)
)
HAND_ON_HEAD = (m.HAND_TO_HEAD < 0.3) & (m.HAND_LOCAL_Y > 0.15)
HAND_BEHIND_HEAD = (
    HAND_AT_HEAD
    & (m.compute_dot_product(m.WRIST_POSITION - m.HEAD_POSITION, m.CHEST_FORWARD_AXIS) < 0.03)
    & (m.ELBOW_LOCAL_Y > -0.08)
)
HAND_AT_CHEST = is_hand_in_box(out=(-0.17, 0.14), up=(-0.27, 0.02), ahead=(0.04, 0.26))
HAND_AT_ABDOMEN = is_hand_in_box(out=(-0.15, 0.18), up=(-0.48, -0.22), ahead=(0.06, 0.26))
HAND_ON_HIP = (
    is_hand_in_box(out=(0.09, 0.31), up=(-0.48, -0.24), ahead=(-0.15, 0.15))
    & (m.ELBOW_BEND > 55)
    & (m.ELBOW_LOCAL_X > m.HAND_LOCAL_X + 0.06)
)
HAND_BEHIND_BACK = is_hand_in_box(out=(-0.15, 0.19), up=(-0.6, -0.15), ahead=(-1, -0.07))
HAND_ON_KNEE = m.compute_norm(m.WRIST_POSITION - m.KNEE_POSITION) < 0.22
HAND_AT_FLOOR = (m.HAND_Y < 0.35) & (m.PELVIS_Y > 0.3)
FLEXING_POSE = (
    (m.ELBOW_LOCAL_X > 0.33)
    & (m.ELBOW_LOCAL_Y > -0.13)
    & (m.ELBOW_BEND > 70)
    & (m.FOREARM_RISE > 0.1)
)
GUARD_POSE = require_both_sides(
    is_hand_in_box(out=(-0.15, 0.52), up=(-0.2, 0.25), ahead=(0.05, 0.42)) & (m.ELBOW_BEND > 60)
)
HANDS_TOGETHER = m.HAND_DISTANCE < 0.2
ARMS_FOLDED = require_both_sides(
    is_hand_in_box(out=(-0.3, 0.05), up=(-0.38, -0.05), ahead=(0.03, 0.3))
) & (m.HAND_LOCAL_X + mirror_sides(m.HAND_LOCAL_X) < -0.04)
PUNCHING_POSE = (
    (m.ARM_EXTENSION > 0.42)
    & m.HAND_ELEVATION.is_in_range(-0.24, 0.22)
    & (m.HAND_LOCAL_Z > 0.08)  # Small, because a side-on boxer jabs along the shoulder line.
    & (m.ARM_EXTENSION.compute_derivative().compute_local_max(0.15) > 1.0)
    & ((-m.ARM_EXTENSION).compute_local_max(0.4) > -0.34)
    & (m.HEAD_Y > 1.0)
)
CLAPPING_POSE = (m.HAND_DISTANCE < 0.2) & require_both_sides(
    is_hand_in_box(up=(-0.42, 0.6), ahead=(0.08, 1))
)
