"""Sets of attribute names that plan transforms treat alike."""

from functools import cache

from motiondoor.plan.attribute_vocabulary import (
    COUNT_ATTRIBUTES,
    INTENSITIES,
    SPEED_ATTRIBUTES,
    TURN_DEGREES,
    load_vocabulary,
)
from motiondoor.plan.body_parts import Kind
from motiondoor.plan.hand_shapes import HAND_SHAPE_PHRASES


def _split_names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODIFIER_ATTRIBUTES = frozenset({*INTENSITIES, *SPEED_ATTRIBUTES, *COUNT_ATTRIBUTES, "briefly"})
HAND_SHAPES = frozenset(HAND_SHAPE_PHRASES)
GAITS = _split_names("walks runs steps_in_place high_steps long_steps short_steps crawls")
GAIT_ARM_ATTRIBUTES = _split_names("swings pumps")
DIRECTION_ATTRIBUTES = _split_names(
    "forward backward left right forward_left forward_right backward_left backward_right"
)
TURN_ATTRIBUTES = _split_names("turns_left turns_right")
RHYTHM_ATTRIBUTES = _split_names(
    """nods shakes_head looks_around sways twists rocks hips_sway waves side_to_side up_and_down
    back_and_forth circles claps bounces swings hops bobs trembles repeatedly"""
)
# Movements that happen once, so that they do not carry over into the next period.
EVENTS = frozenset(TURN_DEGREES) | TURN_ATTRIBUTES
EVENTS |= _split_names(
    """moves_up moves_down moves_forward moves_back moves_out moves_in moves_left moves_right
    rotates_left rotates_right bends extends recoils punches strikes_down strikes_up sweeps_in
    sweeps_out kicks_forward kicks_side kicks_back kicks_high stomps steps_forward steps_back
    steps_out steps_in jumps jumps_high starts stops rises sinks falls spins curved cartwheels
    rolls_forward rolls_backward once twice three_times four_times briefly"""
)
FLOOR_LEG_POSES = _split_names("folded_on_floor flat_on_floor knee_up_on_floor split")
# The poses of each part that exclude each other. Other poses, such as head_up, combine with them.
_COMBINABLE_POSES = _split_names(
    """twisted_left twisted_right hunched head_up head_down head_left head_right head_tilted_left
    head_tilted_right head_level arched head_on_floor hands_together shrugged wide together crossed
    foot_at_knee knee_to_chest"""
)


@cache
def get_poses(kind: Kind) -> frozenset[str]:
    """The attributes that a part can move into."""
    return frozenset(
        attribute.name
        for attribute in load_vocabulary(kind).attributes
        if attribute.onset_paraphrases
    )


@cache
def get_main_poses(kind: Kind) -> frozenset[str]:
    return get_poses(kind) - _COMBINABLE_POSES
