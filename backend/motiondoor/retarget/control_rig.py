"""Selection of the armature bones to key for each humanoid joint."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from motiondoor.errors import RigError
from motiondoor.motion.skeleton import Skeleton
from motiondoor.retarget import rigify
from motiondoor.retarget.armature import (
    AIM_CONSTRAINT_TYPES,
    COPY_CONSTRAINT_TYPES,
    Armature,
    Constraint,
)
from motiondoor.retarget.bone_mapping.detection import resolve_named_roles
from motiondoor.retarget.bone_mapping.name_tokens import BoneNames
from motiondoor.retarget.bone_mapping.schema import Limb
from motiondoor.retarget.detached_bones import find_detached_bones
from motiondoor.retarget.humanoid import Humanoid
from motiondoor.retarget.virtual_wrists import (
    VIRTUAL_NAME_BY_ROLE,
    add_virtual_wrists,
    find_handless_forearms,
    is_virtual_wrist,
)

ROOT = -1  # a sentinel joint index, for bones that follow the root track
MAX_BONES = 20_000
_MARKER_PATTERN = re.compile(r"(?:^|:)ik_(foot|hand)_(l|r|gun)$", re.IGNORECASE)


@dataclass(frozen=True)
class Pole:
    """The pole target of a limb's IK constraint. `angle` is the pole angle in radians."""

    bone: int
    chain_root: int
    angle: float
    limb: Limb


@dataclass(frozen=True, eq=False)
class ControlRig:
    """An armature, and the humanoid that its body bones form."""

    armature: Armature
    humanoid: Humanoid

    @classmethod
    def from_armature(
        cls, armature: Armature, bone_map_override: dict[str, str] | None = None
    ) -> "ControlRig":
        """Detect the humanoid in `armature`, or apply `bone_map_override` (role -> bone name)."""
        if len(armature.bones) > MAX_BONES:
            raise RigError(
                f"This rig has {len(armature.bones)} bones; the limit is {MAX_BONES} bones."
            )
        errors = []
        for skeleton in list_body_candidates(armature):
            try:
                humanoid = _calibrate_humanoid(armature, skeleton, bone_map_override)
            except RigError as error:
                errors.append(error)
                continue
            if rigify.is_rigify(armature):  # a single control rotates all neck bones
                humanoid = replace(
                    humanoid, bones=replace(humanoid.bones, neck=humanoid.bones.neck[:1])
                )
            return cls(armature, humanoid)
        raise errors[0]

    @cached_property
    def body_bones(self) -> list[int]:
        """The armature's bone for each of the humanoid's joints; a virtual wrist's forearm."""
        skeleton = self.humanoid.skeleton
        return [
            self.armature.index_by_name[
                skeleton.names[parent if is_virtual_wrist(skeleton, joint) else joint]
            ]
            for joint, parent in enumerate(skeleton.parents)
        ]

    @cached_property
    def sampled_bones(self) -> list[int]:
        """The bone to sample for each joint. Only the DEF bones of Rigify's spine align with it."""
        trunk_joints = {self.humanoid.bones.hips, *self.humanoid.bones.spine}
        return [
            self.armature.index_by_name.get(name.replace("ORG-", "DEF-"), bone)
            if joint in trunk_joints
            else bone
            for joint, (name, bone) in enumerate(
                zip(self.humanoid.skeleton.names, self.body_bones, strict=True)
            )
        ]

    @property
    def limbs(self) -> tuple[Limb, ...]:
        return (*self.humanoid.bones.arms, *self.humanoid.bones.legs)

    def map_bones_to_joints(self, joints: set[int]) -> dict[int, int]:
        """Return bone index -> the member of `joints` that the bone follows, or ROOT."""
        joint_by_bone = {
            self.body_bones[joint]: joint
            for joint in sorted(joints)
            if not is_virtual_wrist(self.humanoid.skeleton, joint)
        }
        if rigify.is_rigify(self.armature):
            controls = rigify.map_controls_to_joints(self.armature, self.humanoid).items()
            joint_by_bone |= {bone: joint for bone, joint in controls if joint in joints}
        else:
            self._follow_constraints(joint_by_bone)
        joint_by_bone = (
            self.marker_bones | find_detached_bones(self.armature, self.humanoid) | joint_by_bone
        )
        return (
            joint_by_bone
            if self.root is None
            else self._add_copy_targets({self.root: ROOT}) | joint_by_bone
        )

    def is_keyed(self, index: int) -> bool:
        """Return False for Rigify's ORG bones and for bones that a constraint overrides."""
        bone = self.armature.bones[index]
        if bone.name.startswith("ORG-") and rigify.is_rigify(self.armature):
            return False
        return not any(
            constraint.kind == COPY_CONSTRAINT_TYPES[0] and constraint.influence > 0.99
            for constraint in bone.constraints
        )

    def find_poles(self, joint_by_bone: dict[int, int]) -> list[Pole]:
        """Return the limbs' pole targets, also of muted constraints, which a user may enable."""
        limb_by_upper_joint, poles = {limb.upper: limb for limb in self.limbs}, []
        for index, bone in enumerate(self.armature.bones):
            for constraint in bone.constraints:
                if constraint.pole is not None and constraint.pole not in joint_by_bone:
                    chain_root = self.armature.skeleton.get_ancestors(index)[
                        -constraint.chain_length :
                    ][0]
                    if limb := limb_by_upper_joint.get(joint_by_bone.get(chain_root, ROOT)):
                        poles.append(Pole(constraint.pole, chain_root, constraint.pole_angle, limb))
        return poles

    @cached_property
    def root(self) -> int | None:
        """The ancestor of the hips control that is at floor height, or None."""
        ancestors = self.armature.skeleton.get_ancestors(
            self._find_hips_control(self.body_bones[self.humanoid.bones.hips])
        )
        floor_bones = [bone for bone in ancestors[:-1] if self._get_bone_height(bone) < 0.3]
        name_matches = BoneNames(
            [self.armature.bones[bone].name for bone in floor_bones]
        ).find_matches(range(len(floor_bones)), ("root",))
        return floor_bones[name_matches[-1] if name_matches else 0] if floor_bones else None

    def _get_bone_height(self, bone: int) -> float:
        return float(self.humanoid.to_canonical_points(self.armature.bones[bone].head)[1])

    def _find_hips_control(self, hips: int) -> int:
        """Return the topmost ancestor that acts as the hips' control, such as a COG bone."""
        bones = self.armature.bones
        while (parent := bones[hips].parent) >= 0:
            if not (
                bones[hips].connected
                or (self._get_bone_height(parent) > 0.6 and not bones[parent].constraints)
            ):
                break
            hips = parent
        return hips

    def _add_copy_targets(self, joint_by_bone: dict[int, int]) -> dict[int, int]:
        """Add the targets of copy constraints, including both chains of an IK/FK switch."""
        queue = list(joint_by_bone)
        for index in queue:  # breadth-first: the loop appends to the queue
            for constraint in self.armature.bones[index].constraints:
                is_hips_location = (
                    constraint.kind == "COPY_LOCATION"
                    and joint_by_bone[index] == self.humanoid.bones.hips
                )
                is_full_copy = constraint.influence > 0.9 or (
                    not constraint.local and constraint.influence < 0.1
                )
                if (
                    (constraint.kind in COPY_CONSTRAINT_TYPES or is_hips_location)
                    and is_full_copy
                    and constraint.target not in joint_by_bone
                ):
                    joint_by_bone[constraint.target] = joint_by_bone[index]
                    queue.append(constraint.target)
        return joint_by_bone

    def _follow_constraints(self, joint_by_bone: dict[int, int]) -> None:
        self._add_copy_targets(joint_by_bone)
        end_by_lower_joint = {limb.lower: limb.end for limb in self.limbs}
        for index, joint in list(joint_by_bone.items()):
            for constraint in self.armature.bones[index].constraints:
                if constraint.kind in AIM_CONSTRAINT_TYPES:
                    joint_by_bone.setdefault(
                        constraint.target, end_by_lower_joint.get(joint, joint)
                    )
                    joint_by_bone.setdefault(
                        self._find_target_control(constraint, joint_by_bone),
                        joint_by_bone[constraint.target],
                    )
            if joint == self.humanoid.bones.hips and self.is_keyed(index):
                joint_by_bone.setdefault(self._find_hips_control(index), joint)

    def _find_target_control(self, constraint: Constraint, joint_by_bone: dict[int, int]) -> int:
        """Return the control that parents the target, such as the one above a foot roll chain."""
        bones, control_bone = self.armature.bones, constraint.target
        target_position = self.humanoid.to_canonical_points(bones[control_bone].head)
        while (parent := bones[control_bone].parent) >= 0 and parent not in joint_by_bone:
            parent_position = self.humanoid.to_canonical_points(bones[parent].head)
            if (
                parent_position[0] * target_position[0] < 0.4 * target_position[0] ** 2 + 1e-6
                or abs(parent_position - target_position).max() > 0.6
            ):
                break
            control_bone = parent
        return control_bone

    @cached_property
    def marker_bones(self) -> dict[int, int]:
        """Bone index -> joint, for Unreal's ik_foot and ik_hand bones, which track limb ends."""
        joint_by_bone: dict[int, int] = {}
        for index, bone in enumerate(self.armature.bones):
            if match := _MARKER_PATTERN.search(bone.name):
                limbs = (
                    self.humanoid.bones.arms
                    if match[1].lower() == "hand"
                    else self.humanoid.bones.legs
                )
                joint_by_bone |= (
                    {} if bone.constraints else {index: limbs[match[2].lower() != "l"].end}
                )
        return joint_by_bone

    def find_dependencies(self, bones: Collection[int]) -> set[int]:
        """Return every bone that affects `bones` or their corresponding deform bones."""
        names = [self.armature.bones[bone].name.replace("ORG-", "DEF-") for bone in bones]
        deform_names = (
            name + suffix
            for name in names
            for suffix in ("", ".001")
            if name.startswith("DEF-") or not suffix
        )
        return self.armature.find_dependencies(
            [*bones, *(self.armature.index_by_name.get(name, -1) for name in deform_names)]
        )


def _calibrate_humanoid(
    armature: Armature, skeleton: Skeleton, bone_map_override: dict[str, str] | None
) -> Humanoid:
    """Calibrate `skeleton`, with virtual wrists if it or the override has no hands."""
    if not bone_map_override:
        if forearms := find_handless_forearms(armature, skeleton):
            skeleton = add_virtual_wrists(armature, skeleton, forearms)
        return Humanoid.from_rest(skeleton)
    roles = resolve_named_roles(skeleton, bone_map_override)
    forearms = [roles[role] for role in ("left_forearm", "right_forearm") if role in roles]
    if len(forearms) == 2 and roles.keys().isdisjoint(VIRTUAL_NAME_BY_ROLE):
        skeleton = add_virtual_wrists(armature, skeleton, forearms)
        bone_map_override = bone_map_override | VIRTUAL_NAME_BY_ROLE
    return Humanoid.from_rest(skeleton, bone_map_override)


def list_body_candidates(armature: Armature) -> list[Skeleton]:
    """Return the skeletons that may be the humanoid, by descending priority."""
    if rigify.is_rigify(armature):
        return [rigify.find_body_bones(armature)]
    deform_bones = [index for index, bone in enumerate(armature.bones) if bone.deforms]
    if len(deform_bones) in (0, len(armature.bones)):
        return [armature.skeleton]
    return [armature.extract_skeleton(deform_bones), armature.skeleton]
