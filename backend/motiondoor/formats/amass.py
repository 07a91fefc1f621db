"""AMASS-style .npz files: the axis-angle `poses` and the `trans` of an SMPL body."""

from collections.abc import Mapping

import numpy as np

from motiondoor.arrays import Array
from motiondoor.errors import FormatError
from motiondoor.formats.limits import MAX_COORDINATE, check_size
from motiondoor.motion.canonical_skeleton import (
    ARM_JOINTS,
    CANONICAL_SKELETON,
    JOINT_NAMES,
    LEGS,
    REFLECTION_SIGNS,
    TRUNK_JOINTS,
    Joint,
)
from motiondoor.motion.floor import align_to_floor
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import from_rotation_vectors
from motiondoor.motion.skeleton import Skeleton, Take
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.solver import retarget_to_body

_POSE_WIDTHS = (66, 72, 156, 165)  # the body alone, SMPL, SMPL-H and SMPL-X
_FPS_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps")
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_LYING_HEIGHT_RANGE = (0.03, 0.4)  # of `trans`, in meters
# An average adult's parent-relative offsets in meters, in SMPL's zero pose, for the left limbs.
_TRUNK_OFFSETS = [
    (0, 0, 0),
    (0, 0.11, -0.03),
    (0, 0.14, 0),
    (0, 0.05, 0.03),
    (0, 0.21, -0.04),
    (0, 0.07, 0.05),
]
_LEG_OFFSETS = [(0.07, -0.09, 0), (0.03, -0.38, 0), (-0.01, -0.4, -0.04), (0.03, -0.06, 0.12)]
_ARM_OFFSETS = [(0.08, 0.12, -0.03), (0.09, 0.03, -0.01), (0.26, -0.01, -0.03), (0.25, 0.01, 0)]


def convert_amass_arrays(arrays: Mapping[str, Array]) -> Motion:
    """Return the floor-aligned motion of the 22 body joints. Body shape and fingers are ignored.

    `poses` is (frames, 3 * joints) or (frames, joints, 3) parent-relative rotation vectors in
    radians, and `trans` is (frames, 3) world translations in meters.
    """
    fps_key = next((key for key in _FPS_KEYS if key in arrays), None)
    if fps_key is None or "trans" not in arrays:
        raise FormatError(f"a file with poses also needs trans and one of {', '.join(_FPS_KEYS)}")
    poses, translations, fps = (_read_numbers(arrays, key) for key in ("poses", "trans", fps_key))
    if poses.ndim == 3 and poses.shape[2] == 3:
        poses = poses.reshape(len(poses), 3 * poses.shape[1])
    if poses.ndim != 2 or poses.shape[1] not in _POSE_WIDTHS:
        raise FormatError(f"poses must be (frames, n) with n in {_POSE_WIDTHS}, got {poses.shape}")
    if translations.shape != (len(poses), 3):
        raise FormatError(f"trans must be ({len(poses)}, 3), got {translations.shape}")
    if fps.size != 1:
        raise FormatError(f"{fps_key} must be one number, got shape {fps.shape}")
    check_size(len(poses), len(Joint), fps.item())
    skeleton = _build_average_skeleton()
    rotation_vectors = poses[:, : 3 * len(Joint)].reshape(len(poses), len(Joint), 3)
    rotations = skeleton.to_world(from_rotation_vectors(rotation_vectors))
    if not _is_y_up(rotations[:, Joint.PELVIS], translations):
        rotations, translations = _Z_UP_TO_Y_UP @ rotations, translations @ _Z_UP_TO_Y_UP.T
    offsets = np.tile(skeleton.offsets, (len(poses), 1, 1))
    offsets[:, Joint.PELVIS] = translations
    take = Take("", skeleton, rotations, skeleton.compute_positions(rotations, offsets), fps.item())
    return align_to_floor(retarget_to_body(take, Humanoid.from_rest(skeleton), np.zeros(3)))


def _read_numbers(arrays: Mapping[str, Array], key: str) -> Array:
    values = np.asarray(arrays[key])
    if values.dtype.kind not in "fiu":
        raise FormatError(f"{key} must contain numbers, got {values.dtype}")
    values = values.astype(float)
    if not (np.abs(values) <= MAX_COORDINATE).all():
        raise FormatError(f"{key} must be finite, with a magnitude of at most {MAX_COORDINATE:g}")
    return values


def _is_y_up(pelvis_rotations: Array, translations: Array) -> bool:
    """Whether the body stands along Y. AMASS is Z-up, but some tools write its layout Y-up."""
    min_height, max_height = _LYING_HEIGHT_RANGE
    is_lying_on_xy_plane = min_height < np.median(translations[:, 2]) < max_height and (
        np.ptp(translations[:, 2]) < max_height
    )
    return bool(pelvis_rotations[:, 1, 1].mean() > 0.8 and not is_lying_on_xy_plane)


def _build_average_skeleton() -> Skeleton:
    offsets = np.zeros((len(Joint), 3))
    offsets[TRUNK_JOINTS] = _TRUNK_OFFSETS
    for (left, right), limb_offsets in ((LEGS, _LEG_OFFSETS), (ARM_JOINTS, _ARM_OFFSETS)):
        offsets[left], offsets[right] = limb_offsets, REFLECTION_SIGNS * limb_offsets
    rest = CANONICAL_SKELETON.compute_positions(np.tile(np.eye(3), (len(Joint), 1, 1)), offsets)
    return Skeleton(JOINT_NAMES, CANONICAL_SKELETON.parents, rest)
