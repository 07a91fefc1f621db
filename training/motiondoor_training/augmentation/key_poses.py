"""Key poses of the legs and trunk, for `synthetic_body`. Asymmetric ones use the left leg.

Units are metres and degrees on the canonical skeleton, which faces +Z. `PRONE_TRANSITIONS` and
`SUPINE_TRANSITIONS` map each floor pose to the poses that can follow it.
"""

from dataclasses import dataclass, replace

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class LegPose:
    ankle: Vector  # position; x is lateral on both sides
    pitch: float = 0  # plantar flexion; relative to the shin while the foot is airborne
    turnout: float = 8  # external rotation of the knee and toes


@dataclass(frozen=True)
class Posture:
    hips: Vector  # pelvis position; lowered if the ankles are out of reach
    left: LegPose
    right: LegPose
    tilt: Vector = (0, 0, 0)  # pelvis pitch (forward), yaw (left) and roll (right)
    flexion: Vector = (0, 0, 0)  # the same angles for the chest, relative to the pelvis
    hands: Vector | None = None  # left wrist position, if the hands are supported
    right_hand: Vector | None = None  # the right wrist, if it is not the left's mirror image
    elbows: Vector = (1, -1, -0.6)  # pole vector of the left elbow, in chest space


_STANDING_LEG = LegPose((0.11, 0.08, 0))
STAND_POSTURE = Posture((0, 0.955, 0), _STANDING_LEG, _STANDING_LEG)


def _build_symmetric_posture(hips: Vector, leg: LegPose, **fields: Vector) -> Posture:
    return Posture(hips, leg, leg, **fields)


def _build_raised_leg_posture(
    ankle: Vector, pitch: float = 20, turnout: float = 5, **fields: Vector
) -> Posture:
    return Posture((-0.08, 0.95, 0), LegPose(ankle, pitch, turnout), _STANDING_LEG, **fields)


CHAMBER_POSTURE = _build_raised_leg_posture((0.08, 0.5, 0.2))
FOOT_RAISED_POSTURE = _build_raised_leg_posture((0.11, 0.22, 0.1))
HEEL_RAISED_POSTURE = _build_raised_leg_posture((0.1, 0.62, -0.33), 40)
LEG_FORWARD_POSTURE = _build_raised_leg_posture((0.06, 0.55, 0.76), tilt=(-10, 0, 0))
SIDE_POSTURE = _build_raised_leg_posture((0.72, 0.45, 0.05), tilt=(0, 0, 16), flexion=(0, 0, -6))
LEG_BACKWARD_POSTURE = _build_raised_leg_posture(
    (0.1, 0.45, -0.7), tilt=(25, 0, 0), flexion=(-10, 0, 0)
)
SINGLE_LEG_POSTURES = [
    *(
        CHAMBER_POSTURE,
        CHAMBER_POSTURE,
        FOOT_RAISED_POSTURE,
        HEEL_RAISED_POSTURE,
        LEG_FORWARD_POSTURE,
        LEG_FORWARD_POSTURE,
        SIDE_POSTURE,
        SIDE_POSTURE,
        LEG_BACKWARD_POSTURE,
    ),
    # knee to the chest
    _build_raised_leg_posture((0.08, 0.66, 0.28), tilt=(-8, 0, 0), flexion=(10, 0, 0)),
    _build_raised_leg_posture((0.06, 0.3, 0.56)),
    _build_raised_leg_posture((0.0, 0.46, 0.0), turnout=70),  # foot at the other knee
    # scale
    *[_build_raised_leg_posture((0.1, 0.9, -0.86), tilt=(72, 0, 0), flexion=(-8, 0, 0))] * 2,
    _build_raised_leg_posture((-0.02, 0.52, 0.04), turnout=75),
    # knee hugged
    _build_raised_leg_posture((0.08, 0.8, 0.3), tilt=(-14, 0, 0), flexion=(26, 0, 0)),
    # towards the opposite elbow
    _build_raised_leg_posture((0.02, 0.7, 0.3), tilt=(-10, 0, 0), flexion=(48, 40, 0)),
    _build_raised_leg_posture((0.05, 0.9, 0.8), tilt=(-16, 0, 0), flexion=(16, 0, 0)),
    _build_raised_leg_posture((0.85, 0.85, 0.05), tilt=(0, 0, 32), flexion=(0, 0, -20)),
    # dancer's pose
    _build_raised_leg_posture((0.1, 1.1, -0.5), 40, tilt=(48, 0, 0), flexion=(-28, 0, 0)),
    # pistol squat
    replace(_build_raised_leg_posture((0.1, 0.4, 0.6), tilt=(25, 0, 0)), hips=(-0.08, 0.5, -0.2)),
]
# Pairs of a wind-up pose and an impact pose.
KICK_POSTURE_PAIRS = [
    (
        CHAMBER_POSTURE,
        _build_raised_leg_posture((0.03, 0.85, 0.85), tilt=(-18, 0, 0), flexion=(10, 0, 0)),
    ),
    (
        CHAMBER_POSTURE,
        _build_raised_leg_posture((0.03, 1.3, 0.75), tilt=(-28, 0, 0), flexion=(18, 0, 0)),
    ),
    (
        CHAMBER_POSTURE,
        _build_raised_leg_posture((0.85, 0.9, 0.05), -10, tilt=(0, 0, 42), flexion=(0, 0, -18)),
    ),
    (
        CHAMBER_POSTURE,
        _build_raised_leg_posture((0.1, 0.8, -0.85), -10, tilt=(55, 0, 0), flexion=(-15, 0, 0)),
    ),
    (
        _build_raised_leg_posture((0.1, 0.35, -0.4)),
        _build_raised_leg_posture((0.0, 0.6, 0.8), 40, tilt=(-14, 0, 0)),
    ),
]
SQUAT_POSTURE = _build_symmetric_posture(
    (0, 0.5, -0.2), LegPose((0.17, 0.08, 0), turnout=20), tilt=(28, 0, 0), flexion=(5, 0, 0)
)
HALF_SQUAT_POSTURE = _build_symmetric_posture((0, 0.78, -0.1), _STANDING_LEG, tilt=(14, 0, 0))
TIPTOE_POSTURE = _build_symmetric_posture((0, 1.04, 0.06), LegPose((0.11, 0.155, 0.04), 48))
WIDE_STANCE_POSTURE = Posture((0.2, 0.95, 0), LegPose((0.52, 0.08, 0), turnout=20), _STANDING_LEG)
CROUCH_POSTURE = replace(
    SQUAT_POSTURE, tilt=(45, 0, 0), flexion=(30, 0, 0), hands=(0.14, 0.1, 0.34)
)
STANCE_POSTURES = [
    *(
        SQUAT_POSTURE,
        HALF_SQUAT_POSTURE,
        TIPTOE_POSTURE,
        TIPTOE_POSTURE,
        WIDE_STANCE_POSTURE,
        WIDE_STANCE_POSTURE,
    ),
    *(
        _build_symmetric_posture(
            (0, 0.955, -0.002 * degrees), _STANDING_LEG, tilt=(degrees, 0, 0), flexion=(6, 0, 0)
        )
        for degrees in (18, 24, 36, 48, 70)  # bows, with a flat back
    ),
    Posture((-0.05, 0.96, 0), LegPose((0.0, 0.08, 0), turnout=3), _STANDING_LEG),  # feet together
    Posture((-0.14, 0.95, 0.05), LegPose((-0.22, 0.08, 0.14)), _STANDING_LEG),  # crossed
    Posture((0, 0.95, 0.22), LegPose((0.11, 0.08, 0.5)), _STANDING_LEG),
    Posture((0, 0.95, -0.2), LegPose((0.13, 0.08, -0.48)), _STANDING_LEG),
    Posture((0, 0.6, 0.48), LegPose((0.12, 0.08, 0.88)), LegPose((0.11, 0.16, 0.04), 55)),  # lunges
    Posture((0, 0.62, -0.36), LegPose((0.12, 0.16, -0.85), 55), _STANDING_LEG),
    Posture(
        (0.52, 0.68, -0.14), LegPose((0.78, 0.08, 0), turnout=25), _STANDING_LEG, tilt=(22, 0, 0)
    ),
    Posture(
        (0.28, 0.62, -0.08),
        LegPose((0.68, 0.08, 0), turnout=42),
        LegPose((0.11, 0.08, 0), turnout=42),
    ),
    # on the knees
    replace(HALF_SQUAT_POSTURE, tilt=(45, 0, 0), flexion=(15, 0, 0), hands=(0.14, 0.6, 0.16)),
    _build_symmetric_posture(
        (0, 0.95, -0.15),
        _STANDING_LEG,
        tilt=(80, 0, 0),
        flexion=(48, 0, 0),
        hands=(0.12, 0.22, 0.14),
    ),
    CROUCH_POSTURE,
    Posture((0, 0.68, 0.52), LegPose((0.12, 0.08, 0.92)), LegPose((0.12, 0.08, -0.04), turnout=35)),
    Posture((0.62, 0.7, 0), LegPose((0.98, 0.08, 0), turnout=70), _STANDING_LEG),  # warrior
    Posture(
        (0.36, 0.85, 0),
        LegPose((0.85, 0.08, 0), turnout=45),
        _STANDING_LEG,
        (0, 0, -42),
        (0, 0, -34),
    ),
    # windmill
    Posture((0.3, 0.88, -0.12), LegPose((0.72, 0.08, 0)), _STANDING_LEG, (72, 0, 0), (28, -50, 0)),
    # curtsy
    Posture(
        (-0.05, 0.74, -0.14), LegPose((-0.28, 0.14, -0.42), 45), _STANDING_LEG, tilt=(14, 0, 0)
    ),
    # backbend
    _build_symmetric_posture((0, 0.93, 0.12), _STANDING_LEG, tilt=(-14, 0, 0), flexion=(-36, 0, 0)),
    # side bend
    _build_symmetric_posture(
        (-0.06, 0.955, 0), _STANDING_LEG, tilt=(0, 0, -8), flexion=(0, 0, -42)
    ),
    _build_symmetric_posture((0, 0.66, -0.2), _STANDING_LEG, tilt=(32, 0, 0)),
    _build_symmetric_posture(
        (0, 0.34, -0.1), LegPose((0.17, 0.08, 0), turnout=25), tilt=(14, 0, 0), flexion=(22, 0, 0)
    ),
    _build_symmetric_posture((0, 0.955, -0.15), _STANDING_LEG, tilt=(85, 0, 0), flexion=(8, 0, 0)),
]

_KNEELING_LEG = LegPose((0.11, 0.09, -0.36), 130)
_TOE_SUPPORTED_LEG = LegPose((0.1, 0.16, -0.36), 65)
KNEEL_POSTURE = _build_symmetric_posture((0, 0.515, 0.04), _KNEELING_LEG)
HALF_KNEELING_POSTURE = Posture(
    (0, 0.51, 0.05), LegPose((0.13, 0.08, 0.42)), _TOE_SUPPORTED_LEG, tilt=(6, 0, 0)
)
QUADRUPED_POSTURE = _build_symmetric_posture(
    (0, 0.48, 0.08), _KNEELING_LEG, tilt=(84, 0, 0), hands=(0.2, 0.04, 0.6)
)
PLANK_POSTURE = _build_symmetric_posture(
    (0, 0.41, 0.49), _TOE_SUPPORTED_LEG, tilt=(73, 0, 0), hands=(0.24, 0.04, 0.92)
)
LOW_PLANK_POSTURE = replace(PLANK_POSTURE, hips=(0, 0.19, 0.52), tilt=(87, 0, 0))
PRONE_POSTURE = _build_symmetric_posture(
    (0, 0.1, 0.52), LegPose((0.11, 0.08, -0.36), 155), tilt=(90, 0, 0)
)
ON_HEELS_POSTURE = _build_symmetric_posture((0, 0.27, -0.26), _KNEELING_LEG)
PIKE_POSTURE = replace(
    PLANK_POSTURE, hips=(0, 0.82, 0.1), tilt=(132, 0, 0), hands=(0.24, 0.04, 0.84)
)
_DOWNWARD_ELBOW_POLE: Vector = (0.1, -0.6, 1)
FOREARM_PLANK_POSTURE = replace(
    PLANK_POSTURE,
    hips=(0, 0.26, 0.51),
    tilt=(82, 0, 0),
    hands=(0.14, 0.04, 1.22),
    elbows=_DOWNWARD_ELBOW_POLE,
)
SIDE_PLANK_POSTURE = Posture(
    (0, 0.47, 0.42),
    LegPose((0, 0.08, -0.32)),
    LegPose((0, 0.18, -0.38)),
    tilt=(63, -88, 0),
    hands=(0, 0.04, 0.95),
    right_hand=(0, 1.38, 0.72),
)
_FLEXED_KNEELING_POSTURE = replace(
    ON_HEELS_POSTURE, hips=(0, 0.34, -0.22), tilt=(82, 0, 0), flexion=(38, 0, 0)
)
YOGA_CHILD_POSTURE = replace(_FLEXED_KNEELING_POSTURE, hands=(0.18, 0.04, 0.74))
PROSTRATE_POSTURE = replace(
    QUADRUPED_POSTURE, hips=(0, 0.46, -0.06), tilt=(112, 0, 0), flexion=(22, 0, 0)
)
PROSTRATE_POSTURE = replace(PROSTRATE_POSTURE, hands=(0.22, 0.04, 0.52), elbows=(1, -1, 0.2))
YOGA_COBRA_POSTURE = replace(
    PRONE_POSTURE, tilt=(72, 0, 0), flexion=(-46, 0, 0), hands=(0.24, 0.04, 0.94)
)
_HANDSTAND_LEG = LegPose((0.1, 1.88, 0.72), 40)
PRONE_TRANSITIONS = {
    KNEEL_POSTURE: [
        *(HALF_KNEELING_POSTURE, QUADRUPED_POSTURE, ON_HEELS_POSTURE, PROSTRATE_POSTURE),
        replace(KNEEL_POSTURE, tilt=(25, 0, 0), flexion=(30, 0, 0)),
        replace(KNEEL_POSTURE, hips=(0, 0.5, 0.1), tilt=(-22, 0, 0), flexion=(-42, 0, 0)),  # camel
    ],
    ON_HEELS_POSTURE: [
        YOGA_CHILD_POSTURE,
        YOGA_CHILD_POSTURE,
        PROSTRATE_POSTURE,
        _FLEXED_KNEELING_POSTURE,
        KNEEL_POSTURE,
    ],
    QUADRUPED_POSTURE: [
        *(
            KNEEL_POSTURE,
            PLANK_POSTURE,
            PRONE_POSTURE,
            YOGA_CHILD_POSTURE,
            PIKE_POSTURE,
            FOREARM_PLANK_POSTURE,
        ),
        replace(QUADRUPED_POSTURE, left=LegPose((0.1, 0.6, -0.75), 40)),
        replace(QUADRUPED_POSTURE, left=LegPose((0.1, 0.92, -0.35), 20)),  # donkey kick
        replace(QUADRUPED_POSTURE, left=LegPose((0.45, 0.42, -0.3), 30, 60)),
        replace(QUADRUPED_POSTURE, tilt=(104, 0, 0), flexion=(-34, 0, 0)),  # cow
        replace(QUADRUPED_POSTURE, tilt=(58, 0, 0), flexion=(46, 0, 0)),  # cat
    ],
    PLANK_POSTURE: [
        *(
            LOW_PLANK_POSTURE,
            LOW_PLANK_POSTURE,
            QUADRUPED_POSTURE,
            PRONE_POSTURE,
            PIKE_POSTURE,
            PIKE_POSTURE,
            FOREARM_PLANK_POSTURE,
            YOGA_COBRA_POSTURE,
        ),
        *(SIDE_PLANK_POSTURE, SIDE_PLANK_POSTURE),
        replace(
            PLANK_POSTURE, hips=(0, 0.5, 0.46), left=LegPose((0.1, 0.24, 0.3), 40)
        ),  # mountain climber
        replace(PLANK_POSTURE, left=LegPose((0.1, 0.62, -0.34), 40)),
    ],
    FOREARM_PLANK_POSTURE: [
        PRONE_POSTURE,
        replace(
            SIDE_PLANK_POSTURE,
            hips=(0, 0.32, 0.5),
            tilt=(76, -88, 0),
            hands=(-0.25, 0.04, 0.98),
            right_hand=(0, 1.12, 0.9),
            elbows=(1, 0, -0.3),
        ),
    ],
    PIKE_POSTURE: [
        *(PLANK_POSTURE, YOGA_COBRA_POSTURE),
        replace(PIKE_POSTURE, left=LegPose((0.1, 1.4, -0.5), 40)),
        _build_symmetric_posture(
            (0, 1.03, 0.78), _HANDSTAND_LEG, tilt=(174, 0, 0), hands=(0.24, 0.04, 0.84)
        ),
    ],
    PRONE_POSTURE: [
        *(YOGA_COBRA_POSTURE, YOGA_COBRA_POSTURE, FOREARM_PLANK_POSTURE),
        # sphinx
        replace(
            YOGA_COBRA_POSTURE,
            flexion=(-26, 0, 0),
            hands=(0.16, 0.04, 1.18),
            elbows=_DOWNWARD_ELBOW_POLE,
        ),
        _build_symmetric_posture((0, 0.1, 0.52), LegPose((0.11, 0.46, 0.05), 40), tilt=(90, 0, 0)),
        replace(PRONE_POSTURE, left=LegPose((0.1, 0.32, -0.33), 50)),
        _build_symmetric_posture(  # superman
            (0, 0.1, 0.52),
            LegPose((0.11, 0.3, -0.33), 50),
            tilt=(88, 0, 0),
            flexion=(-24, 0, 0),
            hands=(0.22, 0.42, 1.48),
        ),
    ],
}

_BENT_LEG, _EXTENDED_LEG = LegPose((0.13, 0.08, 0.48)), LegPose((0.12, 0.07, 0.82), -55)
FLOOR_SITTING_POSTURE = _build_symmetric_posture(
    (0, 0.14, 0), _BENT_LEG, tilt=(-22, 0, 0), flexion=(28, 0, 0)
)
LONG_SITTING_POSTURE = replace(FLOOR_SITTING_POSTURE, left=_EXTENDED_LEG, right=_EXTENDED_LEG)
_SUPINE_TILT, _LYING_LEG = (-90, 0, 0), LegPose((0.12, 0.07, 0.88), -55)
SUPINE_BENT_KNEE_POSTURE = _build_symmetric_posture((0, 0.1, 0), _BENT_LEG, tilt=_SUPINE_TILT)
SUPINE_POSTURE = _build_symmetric_posture((0, 0.1, 0), _LYING_LEG, tilt=_SUPINE_TILT)
_RAISED_LEG = LegPose((0.1, 0.9, 0.2))
_SIDE_LYING_POSTURE = Posture(
    (0, 0.17, 0), LegPose((0.25, 0.07, 0.68)), LegPose((-0.25, 0.2, 0.64)), (-90, 85, 0)
)
_TUCKED_LEG = LegPose((0.12, 0.5, 0.05))
_CROSS_LEGGED_POSTURE = _build_symmetric_posture(
    (0, 0.14, 0), LegPose((-0.08, 0.07, 0.3), 20, 68), tilt=(-12, 0, 0), flexion=(14, 0, 0)
)
_TABLETOP_POSTURE = replace(
    FLOOR_SITTING_POSTURE, hips=(0, 0.47, 0.02), tilt=(-78, 0, 0), flexion=(0, 0, 0)
)
SUPINE_TRANSITIONS = {
    _CROSS_LEGGED_POSTURE: [
        *(
            FLOOR_SITTING_POSTURE,
            LONG_SITTING_POSTURE,
            replace(_CROSS_LEGGED_POSTURE, tilt=(12, 0, 0), flexion=(42, 0, 0)),
        ),
        replace(_CROSS_LEGGED_POSTURE, flexion=(8, 45, 0)),
        _build_symmetric_posture(
            (0, 0.14, 0), LegPose((0.04, 0.07, 0.32), 10, 72), tilt=(-8, 0, 0), flexion=(12, 0, 0)
        ),
    ],
    _SIDE_LYING_POSTURE: [
        SUPINE_POSTURE,
        replace(
            _SIDE_LYING_POSTURE, left=LegPose((0.03, 0.07, 0.87)), right=LegPose((-0.03, 0.75, 0.7))
        ),
        replace(
            _SIDE_LYING_POSTURE,
            left=LegPose((0.2, 0.07, 0.25)),
            right=LegPose((-0.2, 0.2, 0.22)),
            flexion=(42, 0, 0),
        ),
    ],
    FLOOR_SITTING_POSTURE: [
        *(SUPINE_BENT_KNEE_POSTURE, LONG_SITTING_POSTURE),
        *(
            _CROSS_LEGGED_POSTURE,
            replace(_TABLETOP_POSTURE, hands=(0.22, 0.04, -0.46), elbows=(0.3, 0, -1)),
        ),
        # boat
        _build_symmetric_posture(
            (0, 0.14, 0), LegPose((0.1, 0.62, 0.68), 30), tilt=(-42, 0, 0), flexion=(12, 0, 0)
        ),
        replace(
            FLOOR_SITTING_POSTURE,
            left=LegPose((0.12, 0.08, 0.3)),
            right=LegPose((0.12, 0.08, 0.3)),
            flexion=(48, 0, 0),
        ),
        replace(FLOOR_SITTING_POSTURE, tilt=(-40, 0, 0), flexion=(18, 45, 0)),
        replace(
            LONG_SITTING_POSTURE, tilt=(-45, 0, 0), flexion=(8, 0, 0), hands=(0.25, 0.04, -0.42)
        ),
    ],
    LONG_SITTING_POSTURE: [
        *(SUPINE_POSTURE, FLOOR_SITTING_POSTURE),
        _build_symmetric_posture(
            (0, 0.14, 0), LegPose((0.86, 0.07, 0.25), -20, 0), tilt=(-6, 0, 0), flexion=(8, 0, 0)
        ),
        replace(
            LONG_SITTING_POSTURE,
            right=LegPose((0.02, 0.07, 0.32), 10, 72),
            tilt=(10, 0, 0),
            flexion=(42, 0, 0),
        ),
        replace(LONG_SITTING_POSTURE, tilt=(12, 0, 0), flexion=(52, 0, 0), hands=(0.13, 0.24, 0.7)),
        replace(
            LONG_SITTING_POSTURE,
            left=LegPose((0.5, 0.07, 0.7), -55),
            right=LegPose((0.5, 0.07, 0.7), -55),
        ),
    ],
    SUPINE_BENT_KNEE_POSTURE: [
        *(FLOOR_SITTING_POSTURE, FLOOR_SITTING_POSTURE, SUPINE_POSTURE),
        replace(SUPINE_BENT_KNEE_POSTURE, tilt=(-80, 0, 0), flexion=(42, 0, 0)),
        replace(
            SUPINE_BENT_KNEE_POSTURE, hips=(0, 0.34, 0), tilt=(-122, 0, 0), flexion=(8, 0, 0)
        ),  # a bridge
        _build_symmetric_posture((0, 0.1, 0), LegPose((0.12, 0.55, 0.35)), tilt=_SUPINE_TILT),
        replace(SUPINE_BENT_KNEE_POSTURE, hips=(0, 0.36, 0), tilt=(-124, 0, 0), flexion=(8, 0, 0)),
        _build_symmetric_posture((0, 0.1, 0), _TUCKED_LEG, tilt=(-100, 0, 0), flexion=(22, 0, 0)),
        Posture((0, 0.1, 0), _TUCKED_LEG, LegPose((0.1, 0.3, 0.84), 30), (-86, 0, 0), (40, 35, 0)),
    ],
    SUPINE_POSTURE: [
        *(
            SUPINE_BENT_KNEE_POSTURE,
            LONG_SITTING_POSTURE,
            replace(SUPINE_POSTURE, left=_RAISED_LEG),
        ),
        replace(SUPINE_POSTURE, left=_RAISED_LEG, right=_RAISED_LEG),
        _build_symmetric_posture((0, 0.1, 0), LegPose((0.48, 0.07, 0.79), -55), tilt=_SUPINE_TILT),
        *(_SIDE_LYING_POSTURE, replace(SUPINE_POSTURE, left=_TUCKED_LEG)),
        # hollow hold
        _build_symmetric_posture(
            (0, 0.1, 0), LegPose((0.1, 0.34, 0.84), 30), tilt=_SUPINE_TILT, flexion=(24, 0, 0)
        ),
    ],
}

_CHAIR_LEG = LegPose((0.14, 0.08, 0.42))
SEATED_POSTURE = _build_symmetric_posture(
    (0, 0.55, 0), _CHAIR_LEG, tilt=(-10, 0, 0), flexion=(12, 0, 0)
)
CHAIR_POSTURES = [
    replace(SEATED_POSTURE, tilt=(22, 0, 0), flexion=(32, 0, 0)),
    replace(SEATED_POSTURE, tilt=(40, 0, 0), flexion=(52, 0, 0)),
    replace(SEATED_POSTURE, tilt=(-34, 0, 0), flexion=(8, 0, 0)),
    replace(SEATED_POSTURE, flexion=(10, 42, 0)),
    replace(SEATED_POSTURE, left=LegPose((-0.13, 0.6, 0.4), turnout=72)),  # ankle on the knee
    replace(SEATED_POSTURE, left=LegPose((-0.18, 0.26, 0.56), turnout=-18)),
    replace(SEATED_POSTURE, left=LegPose((0.12, 0.48, 0.8))),
    _build_symmetric_posture(
        (0, 0.53, 0), LegPose((0.12, 0.08, 0.7), -20), tilt=(-32, 0, 0), flexion=(14, 0, 0)
    ),
]
SPLITS_POSTURE = Posture(
    (0, 0.16, 0.3), LegPose((0.1, 0.07, 1.1), -40), LegPose((0.1, 0.08, -0.5), 150), (14, 0, 0)
)
