"""Detection of every attribute, for every body part, in each period of a batch of clips."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from motiondoor.arrays import Array
from motiondoor.describe.attribute_table import AttributeTable
from motiondoor.describe.detectors.arm import detect_arm_attributes
from motiondoor.describe.detectors.gait import Gait
from motiondoor.describe.detectors.leg import detect_leg_attributes
from motiondoor.describe.detectors.spine import detect_spine_attributes
from motiondoor.describe.detectors.trajectory import detect_trajectory_attributes
from motiondoor.describe.pose_batch import PoseBatch
from motiondoor.describe.segments import Segments
from motiondoor.plan.attribute_vocabulary import KIND_BY_PART, PART_KINDS, Kind, load_vocabulary


@dataclass(frozen=True)
class PartAttributes:
    """Two (periods, attributes) masks, in the order of the part's vocabulary."""

    active_mask: Array
    onset_mask: Array  # the poses that begin within the period


def detect_attributes(pose_batch: PoseBatch, period_indices: Array) -> dict[str, PartAttributes]:
    """Return each part's attributes, with one row per period, ordered by clip and then by time.

    `period_indices` is (clips, frames). The detectors measure the left side only; the right side is
    measured on the mirrored clips.
    """
    doubled_batch = pose_batch.append_mirrored()
    periods = Segments.from_equal_values(np.concatenate([period_indices] * 2))
    tables = {kind: AttributeTable(kind, doubled_batch, periods) for kind in PART_KINDS}
    gait = Gait(doubled_batch)
    detect_spine_attributes(tables["spine"])
    detect_arm_attributes(tables["arm"], gait)
    detect_leg_attributes(tables["leg"], gait)
    detect_trajectory_attributes(tables["trajectory"], gait)

    def select_part_rows(part: str, mask: Array) -> Array:
        original_mask, mirrored_mask = np.split(mask, 2)
        if part.startswith("right"):
            return mirrored_mask
        right_columns, left_columns = _get_mirror_indices(KIND_BY_PART[part])
        original_mask[:, right_columns] = mirrored_mask[:, left_columns]
        return original_mask

    return {
        part: PartAttributes(
            select_part_rows(part, tables[kind].active_mask),
            select_part_rows(part, tables[kind].onset_mask),
        )
        for part, kind in KIND_BY_PART.items()
    }


@cache
def _get_mirror_indices(kind: Kind) -> tuple[list[int], list[int]]:
    index_by_name = load_vocabulary(kind).index_by_name
    right_names = [name for name in index_by_name if "right" in name.split("_")]
    left_names = [name.replace("right", "left") for name in right_names]
    return [index_by_name[name] for name in right_names], [
        index_by_name[name] for name in left_names
    ]
