"""The bone map, which assigns joints to humanoid roles, and its JSON format."""

import json
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from motiondoor.atomic_write import decode_text
from motiondoor.errors import FormatError, RigError
from motiondoor.format_version import check_format_version

if TYPE_CHECKING:  # the add-on reads ROLES at registration, which must not import scipy
    from motiondoor.motion.skeleton import Skeleton

FORMAT_NAME, VERSION = "motiondoor-bonemap", 1
MAX_FILE_BYTES = 1_000_000
ARM_ROLES = ("upper_arm", "forearm", "hand", "collar")
LEG_ROLES = ("thigh", "shin", "foot", "toes")
ROLES = (
    *("hips", "chest", "head"),
    *(
        f"{side}_{role}"
        for side in ("left", "right")
        for role in ("collar", *ARM_ROLES[:3], *LEG_ROLES)
    ),
)
_OPTIONAL_ROLES = ("collar", "toes")

Roles = dict[str, int]


@dataclass(frozen=True)
class Limb:
    """The joint indices of an arm or a leg. An arm's collar and a leg's toes are optional."""

    upper: int
    lower: int
    end: int
    collar_or_toes: int | None = None


@dataclass(frozen=True)
class BoneMap:
    """The joint indices of a humanoid's trunk and limbs."""

    hips: int
    spine: tuple[int, ...]  # from the hips upward, ending with the chest
    neck: tuple[int, ...]
    head: int
    arms: tuple[Limb, Limb]  # left, right
    legs: tuple[Limb, Limb]

    @property
    def chest(self) -> int:
        return self.spine[-1] if self.spine else self.hips


def find_missing_roles(roles: Roles) -> list[str]:
    """Return the required roles that `roles` lacks."""
    return [role for role in ROLES if role not in roles and not role.endswith(_OPTIONAL_ROLES)]


def assemble_bone_map(skeleton: "Skeleton", roles: Roles) -> tuple["Skeleton", BoneMap]:
    """Return `skeleton` reparented to a humanoid hierarchy, such as feet to shins, and its map."""
    if missing_roles := find_missing_roles(roles):
        raise RigError(f"This rig's bone map has no {missing_roles[0].replace('_', ' ')}.")
    distinct_joints = [joint for role, joint in roles.items() if role != "chest"]
    if duplicate_joints := [joint for joint in distinct_joints if distinct_joints.count(joint) > 1]:
        raise RigError(f'This rig\'s bone map uses "{skeleton.names[duplicate_joints[0]]}" twice.')
    hips, chest, head = roles["hips"], roles["chest"], roles["head"]
    for lower_joint, upper_joint in ((hips, chest), (chest, head)):
        branch = [
            joint
            for joint in skeleton.get_ancestors(upper_joint)
            if joint not in skeleton.get_ancestors(lower_joint)
        ]
        skeleton = _reparent_skeleton(skeleton, branch[0] if branch else upper_joint, lower_joint)

    def build_limb(side: str, names: tuple[str, ...]) -> Limb:
        upper_joint, lower_joint, end_joint = (roles[f"{side}_{name}"] for name in names[:3])
        return Limb(upper_joint, lower_joint, end_joint, roles.get(f"{side}_{names[3]}"))

    arms, legs = (
        (build_limb("left", names), build_limb("right", names)) for names in (ARM_ROLES, LEG_ROLES)
    )
    chains = [(chest, arm.collar_or_toes, arm.upper, arm.lower, arm.end) for arm in arms]
    for chain in (
        *chains,
        *((hips, leg.upper, leg.lower, leg.end, leg.collar_or_toes) for leg in legs),
    ):
        for parent, child in pairwise(joint for joint in chain if joint is not None):
            skeleton = _reparent_skeleton(skeleton, child, parent)
    trunk_joints = skeleton.get_ancestors(head)
    limb_joints = {joint for limb in (*arms, *legs) for joint in (limb.upper, limb.lower, limb.end)}
    if chest not in trunk_joints or limb_joints & {*trunk_joints}:
        raise RigError("This rig's bone map uses a bone of the spine or neck for a limb.")
    spine_start, neck_start = trunk_joints.index(hips) + 1, trunk_joints.index(chest) + 1
    spine_joints, neck_joints = (
        tuple(trunk_joints[spine_start:neck_start]),
        tuple(trunk_joints[neck_start:-1]),
    )
    return skeleton, BoneMap(hips, spine_joints, neck_joints, head, arms, legs)


def _reparent_skeleton(skeleton: "Skeleton", child: int, ancestor: int) -> "Skeleton":
    if ancestor in skeleton.get_ancestors(child):
        return skeleton
    if child in skeleton.get_ancestors(ancestor):
        child_name, ancestor_name = skeleton.names[child], skeleton.names[ancestor]
        raise RigError(
            f'This rig\'s bone map reverses the hierarchy of "{child_name}" and "{ancestor_name}".'
        )
    parents = list(skeleton.parents)
    parents[child] = ancestor
    return replace(skeleton, parents=tuple(parents))


def serialize_bone_map(name_by_role: dict[str, str]) -> str:
    """Return the JSON text of a bone map."""
    bone_names = {role: name_by_role[role] for role in ROLES if name_by_role.get(role)}
    return (
        json.dumps({"format": FORMAT_NAME, "version": VERSION, "bones": bone_names}, indent=2)
        + "\n"
    )


def parse_bone_map(text: str | bytes) -> dict[str, str]:
    """Return role -> bone name from JSON `text`. Raise FormatError if it is invalid."""
    try:
        document = json.loads(decode_text(text) if isinstance(text, bytes) else text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"The bone map is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
        raise FormatError(f'This is not a bone map: it needs "format": "{FORMAT_NAME}".')
    check_format_version(document.get("version"), VERSION, "The bone map")
    bone_names = document.get("bones")
    if not isinstance(bone_names, dict) or not all(
        isinstance(name, str) for name in bone_names.values()
    ):
        raise FormatError('The bone map needs "bones", with a bone\'s name for each role.')
    if unknown_roles := [role for role in bone_names if role not in ROLES]:
        raise FormatError(
            f"The bone map has the unknown role {unknown_roles[0][:40]!r}; use {', '.join(ROLES)}."
        )
    return {role: name for role, name in bone_names.items() if name}


def load_bone_map(path: Path) -> dict[str, str]:
    """Return role -> bone name from the JSON file at `path`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FormatError(f"The bone map {path} is larger than 1 MB.")
        return parse_bone_map(path.read_bytes())
    except OSError as error:
        raise FormatError(f"Cannot read the bone map {path}: {error.strerror}.") from error
