import numpy as np
import pytest

from ground_factories import GROUNDS, measure_penetration, measure_slide, to_request_field
from motiondoor.arrays import GROUND_AXES, compute_norm
from motiondoor.constraints.marks import PELVIS_HEIGHT_ABOVE_SEAT
from motiondoor.errors import RequestError
from motiondoor.ground.soles import compute_motion_soles
from motiondoor.motion.canonical_skeleton import Joint
from motiondoor.request import Request

STAIRS = GROUNDS["stairs+0.2"]
FIELD = to_request_field(STAIRS)
TOP_HEIGHT = 1.2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"marks": [{"second": 1, "point": (0, 0.6, 2)}]}, r"marks\[0\].* 0.6 m; give a ground"),
        ({"ground": FIELD | {"heights": [[0, 0], [0]]}}, "equal lengths, got 1 to 2"),
        ({"ground": FIELD | {"heights": [[]]}}, "1 to 2000000 samples, got 0"),
        ({"ground": FIELD | {"heights": [[np.nan]]}}, "ground.heights"),
        ({"ground": FIELD | {"cell": 0}}, "ground.cell"),
        ({"ground": FIELD, "loop": True}, "loop cannot be combined with ground"),
        ({"ground": FIELD, "in_place": True}, "in_place cannot be combined with ground"),
    ],
)
def test_invalid_fields_are_rejected(fields, message):
    with pytest.raises(RequestError, match=message):
        Request.from_fields({"prompt": "walk"} | fields)


@pytest.mark.model
def test_a_stand_mark_away_from_the_ground_is_rejected(generator):
    with pytest.raises(RequestError, match=r"of the ground's 1\.20 m, got 0"):
        generator.generate("walk", ground=FIELD, marks=[{"second": 4, "point": (0, 0, 4)}])


@pytest.mark.model
def test_a_stand_mark_at_the_top_of_stairs_is_reached(generator):
    mark = {"second": 5, "point": (0, TOP_HEIGHT, 3.5)}
    motion = generator.generate(
        "walk", 6, 0, ground=FIELD | {"heights": STAIRS.heights}, marks=[mark]
    )
    soles = compute_motion_soles(motion)[:, :, :2]
    assert compute_norm(motion.pelvis[150, GROUND_AXES] - (0, 3.5)) < 0.1
    assert soles[150, ..., 1].min() == pytest.approx(TOP_HEIGHT, abs=0.03)
    assert measure_penetration(motion, STAIRS) < 0.01
    assert measure_slide(soles, STAIRS, motion.fps) < 0.015


@pytest.mark.model
def test_a_seat_on_raised_ground_is_reached(generator):
    seat = {"second": 7, "kind": "sit", "point": (0, TOP_HEIGHT + 0.45, 4), "facing": 180}
    motion = generator.generate("walk, then sit down", seed=0, ground=FIELD, marks=[seat])
    expected_height = TOP_HEIGHT + 0.45 + PELVIS_HEIGHT_ABOVE_SEAT
    assert motion.pelvis[210, 1] == pytest.approx(expected_height, abs=0.02)
    assert compute_norm(motion.pelvis[210, GROUND_AXES] - (0, 4)) < 0.1
    assert measure_penetration(motion, STAIRS) < 0.01


@pytest.mark.model
@pytest.mark.parametrize("until", [None, 6])
def test_a_touch_mark_above_raised_ground_is_reached(generator, until):
    look = {"second": 1, "until": 6, "kind": "look", "point": (0, 2.6, 6)}
    mark = {"second": 5, "until": until, "kind": "touch", "point": (0, TOP_HEIGHT + 1.2, 4)}
    motion = generator.generate("walk", seed=0, ground=FIELD, marks=[mark, look])
    assert compute_norm(motion.positions[150, Joint.RIGHT_WRIST] - mark["point"]) < 0.15


@pytest.mark.model
def test_regeneration_on_stairs_is_continuous(generator):
    blocks = [{"prompt": "walk forward", "seconds": 2.5}] * 2
    original = generator.generate(blocks=blocks, seed=0, ground=FIELD)
    motion = generator.regenerate(original, "walk forward", 1.5, 3.5, seed=1, ground=FIELD)
    assert measure_penetration(original, STAIRS) < 0.01
    assert measure_penetration(motion, STAIRS) < 0.01
    assert motion.positions[45] == pytest.approx(original.positions[45], abs=0.01)
    assert compute_norm(np.diff(motion.pelvis, 2, axis=0)).max() < 0.05
    waving = generator.regenerate(original, "wave", 1, 3, ["right_arm"], seed=1, ground=FIELD)
    assert compute_motion_soles(waving) == pytest.approx(compute_motion_soles(original), abs=1e-3)


@pytest.mark.model
def test_a_key_pose_on_raised_ground_is_exact(generator):
    pose = generator.idle_pose.translate_root(np.array([0, TOP_HEIGHT, 3.5]))
    motion = generator.generate("walk", 6, 0, ground=FIELD, poses=[{"second": 5, "pose": pose}])
    assert motion.positions[150] == pytest.approx(pose.positions[0], abs=1e-3)
