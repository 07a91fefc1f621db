"""Test rigs, fixed motions, and measurement of evaluated poses independently of the add-on."""

import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from factories import SHARED_DATA_DIRECTORY, build_random_rig
from motiondoor import read_motion, write_motion
from motiondoor.arrays import compute_dot_product, compute_norm, normalize_vectors

MOTION_DIRECTORY = Path(__file__).with_name("motions")
CANONICAL_LIMB_JOINTS = np.array([[16, 18, 20], [17, 19, 21], [1, 4, 7], [2, 5, 8]])
UNREAL_BONE_PATTERN = "upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s} head ball_{s}"
RIGIFY_BONE_PATTERN = (
    "DEF-upper_arm.{S} DEF-forearm.{S} DEF-hand.{S} DEF-thigh.{S} DEF-shin.{S} DEF-foot.{S}"
)
MIXAMO_BONE_PATTERN = (
    "{Side}Arm {Side}ForeArm {Side}Hand {Side}UpLeg {Side}Leg {Side}Foot Head {Side}Toe"
)
MANNEQUIN_BONE_PATTERN = (
    "{side}_shoulder {side}_elbow {side}_wrist {side}_hip {side}_knee {side}_ankle head {side}_foot"
)
# Each file's arm, leg, head and toe bones.
BONE_PATTERN_BY_FILE = {
    "rigs/mixamo_xbot.fbx": " ".join(
        f"mixamorig:{name}" for name in (MIXAMO_BONE_PATTERN + "Base").split()
    ),
    "rigs/ue4_mannequin.fbx": UNREAL_BONE_PATTERN,
    "rigs/quaternius_female_ue.glb": UNREAL_BONE_PATTERN,
    "rigs/m2m_control_rig.blend": UNREAL_BONE_PATTERN,
    "rigs/kenney_human.glb": MIXAMO_BONE_PATTERN + "s",
    "rigs/kaykit_knight.glb": """upperarm.{s} lowerarm.{s} wrist.{s} upperleg.{s} lowerleg.{s}
        foot.{s} head toes.{s}""",
    "rigs/rocketbox_female05.fbx": """Bip01~{S}~UpperArm Bip01~{S}~Forearm Bip01~{S}~Hand
        Bip01~{S}~Thigh Bip01~{S}~Calf Bip01~{S}~Foot Bip01~Head Bip01~{S}~Toe0""",
    "rigs/vrm0_cryptovoxels.vrm": """{Side}~arm {Side}~elbow {Side}~wrist {Side}~leg {Side}~knee
        {Side}~ankle Head {Side}~toe""",
    "rigs/makehuman_tpose.bvh": """upperarm01.{S} lowerarm01.{S} wrist.{S} upperleg01.{S}
        lowerleg01.{S} foot.{S} head toe3-1.{S}""",
    "rigs/cesiumman.glb": """Skeleton_arm_joint_{shoulder} Skeleton_arm_joint_{elbow}
        Skeleton_arm_joint_{wrist} leg_joint_{S}_1 leg_joint_{S}_2 leg_joint_{S}_3
        Skeleton_neck_joint_2 leg_joint_{S}_5""",
    "game-clips/AnimationLibrary_Godot_Standard.gltf": RIGIFY_BONE_PATTERN
    + " DEF-head DEF-toe.{S}",
}
_SIDE_PLACEHOLDERS = (
    {
        "s": "l",
        "S": "L",
        "side": "left",
        "Side": "Left",
        "shoulder": "L__4_",
        "elbow": "L__3_",
        "wrist": "L__2_",
    },
    {
        "s": "r",
        "S": "R",
        "side": "right",
        "Side": "Right",
        "shoulder": "R",
        "elbow": "R__2_",
        "wrist": "R__3_",
    },
)


@dataclass
class EvaluatedPose:
    """Positions in the axes of a Motion, scaled to the canonical leg length."""

    limbs: np.ndarray  # (frames, 4, 3, 3): both arms, then both legs
    toes: np.ndarray  # (frames, 2, 3)
    rotations: dict  # "head", 0 and 1 for the hands: (frames, 3, 3) from the rest pose
    world: np.ndarray  # `limbs` in Blender's world space

    @property
    def hips(self):
        return self.world[:, 2:, 0].mean(axis=1)

    @property
    def facing(self):
        """Return (frames, 2) unit vectors in Blender's XY plane."""
        x, y, _ = (self.world[:, 2, 0] - self.world[:, 3, 0]).T
        return normalize_vectors(np.column_stack([y, -x]))

    def compute_angle_errors(self, motion):
        expected_positions = motion.positions[:, CANONICAL_LIMB_JOINTS]
        cosines = compute_dot_product(
            *(
                normalize_vectors(np.diff(positions, axis=2))
                for positions in (self.limbs, expected_positions)
            )
        )
        return np.degrees(np.arccos(cosines.clip(-1, 1)))

    def compute_roughness(self):
        """Return (frames,) mean joint accelerations, in meters per frame squared."""
        return np.pad(compute_norm(np.diff(self.limbs, 2, axis=0)).mean(axis=(1, 2)), 1, "edge")


class Character:
    def __init__(self, rig, pattern, map_name=lambda name: name.replace("~", " ")):
        self.name = rig.name
        left_names, right_names = (pattern.format(**side).split() for side in _SIDE_PLACEHOLDERS)
        left_names, right_names = (
            [*map(map_name, bone_names)] for bone_names in (left_names, right_names)
        )
        self.limbs = [left_names[:3], right_names[:3], left_names[3:6], right_names[3:6]]
        self.head = left_names[6]
        self.toes = [left_names[7], right_names[7]]
        select_object(rig)
        rest_positions = self.rest = np.array(
            [[rig.data.bones[name].head_local for name in bone_names] for bone_names in self.limbs]
        )
        up_axis = np.round(
            normalize_vectors(
                rest_positions[:2, 0].mean(axis=0) - rest_positions[2:, 2].mean(axis=0)
            )
        )
        lateral_axis = normalize_vectors(rest_positions[2, 0] - rest_positions[3, 0])
        self.axes = np.array([lateral_axis, up_axis, np.cross(lateral_axis, up_axis)])
        self.units_per_meter = compute_norm(np.diff(rest_positions[2], axis=0)).sum() / 0.82
        self.floor = rest_positions[2, 2] @ up_axis / self.units_per_meter - 0.08
        self.rest_origin = np.array(rig.matrix_world)

    @property
    def rig(self):
        return bpy.data.objects[self.name]

    @property
    def action(self):
        return self.rig.animation_data.action

    def evaluate_frames(self, frames=None):
        rig, scene, world_to_rest = self.rig, bpy.context.scene, np.linalg.inv(self.rest_origin)
        first_frame, last_frame = map(round, self.action.frame_range) if frames is None else (0, 0)
        bone_names = [*np.ravel(self.limbs), *self.toes, self.head]
        current_frame, matrices = scene.frame_current, []
        for frame in range(first_frame, last_frame + 1) if frames is None else frames:
            scene.frame_set(frame)
            matrices.append([rig.matrix_world @ rig.pose.bones[name].matrix for name in bone_names])
        scene.frame_set(current_frame)
        world_matrices = np.array(matrices)
        local_matrices = world_to_rest @ world_matrices
        points = local_matrices[..., :3, 3] @ self.axes.T / self.units_per_meter - (
            0,
            self.floor,
            0,
        )
        rest_rotations = np.array(
            [rig.data.bones[name].matrix_local.to_3x3() for name in bone_names]
        )
        rotations = (
            self.axes @ local_matrices[..., :3, :3] @ rest_rotations.swapaxes(1, 2) @ self.axes.T
        )
        return EvaluatedPose(
            points[:, :12].reshape(-1, 4, 3, 3),
            points[:, 12:14],
            {0: rotations[:, 2], 1: rotations[:, 5], "head": rotations[:, 14]},
            world_matrices[:, :12, :3, 3].reshape(-1, 4, 3, 3),
        )


def load_motion(name):
    """Return the fixed motion `name` and its path."""
    path = MOTION_DIRECTORY / f"{name}.npz"
    return read_motion(path), str(path)


def apply_motion(name, seconds=None, start_index=0):
    """Create a take called `name` on the active rig, from a slice of that fixed motion."""
    motion = load_motion(name)[0][start_index:]
    if seconds:
        motion = motion[: round(seconds * motion.fps)]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"{name}.npz")
        write_motion(motion, path)
        bpy.ops.motiondoor.apply_file(filepath=str(path))


def assert_below_bound(value, bound, known_defect_bound=None):
    """Assert `value < bound`; up to `known_defect_bound`, report an expected failure instead.

    An expected failure ends the test, so call this last when passing `known_defect_bound`.
    """
    if known_defect_bound is not None and bound <= value < known_defect_bound:
        pytest.xfail(f"known defect: {value:.5f} exceeds the bound {bound:.5f}")
    assert value < bound, f"{value:.5f} is not below {bound:.5f}"


def select_object(rig):
    for scene_object in bpy.context.view_layer.objects:
        scene_object.select_set(scene_object == rig)
    bpy.context.view_layer.objects.active = rig
    bpy.context.view_layer.update()


def load_character(file_name):
    path = str(SHARED_DATA_DIRECTORY / file_name)
    if file_name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path)
    elif file_name.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path)
    else:
        (bpy.ops.import_scene.fbx if file_name.endswith(".fbx") else bpy.ops.import_scene.gltf)(
            filepath=path
        )
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = 30, 1
    scene.frame_set(1)
    rig = next(scene_object for scene_object in bpy.data.objects if scene_object.type == "ARMATURE")
    select_object(rig)
    return (
        Character(rig, BONE_PATTERN_BY_FILE[file_name])
        if file_name in BONE_PATTERN_BY_FILE
        else rig
    )


@cache
def _generate_rigify_file():
    """Generate a Rigify rig in a subprocess, and return the path of its .blend file.

    In Blender 4.2, generation binds `bpy.context` to the scene permanently, which can crash Blender
    after another file is loaded.
    """
    path = Path(tempfile.mkdtemp(dir=bpy.app.tempdir)) / "rigify.blend"
    script = """import bpy, os, sys
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
os._exit(0)"""
    subprocess.run([sys.executable, "-c", script, path], check=True)
    return str(path)


def create_rigify_character():
    with bpy.data.libraries.load(_generate_rigify_file()) as (_, appended_data):
        appended_data.objects = ["rig"]
    bpy.context.scene.collection.objects.link(appended_data.objects[0])
    select_object(appended_data.objects[0])
    return Character(bpy.data.objects["rig"], RIGIFY_BONE_PATTERN + " DEF-spine.006 DEF-toe.{S}")


def build_character(
    seed=None,
    rotation_mode="QUATERNION",
    roll=math.pi / 4,
    omitted_bones=(),
    upright=False,
    **rig_options,
):
    """Build a Y-up rig in centimeters with random bone axes, on a rotated and scaled object."""
    skeleton, semantic_names = build_random_rig(seed, **rig_options)
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    select_object(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rng, bones = np.random.default_rng(seed or 0), rig.data.edit_bones
    bone_length = np.ptp(skeleton.rest, axis=0).max() / 25
    for joint in skeleton.get_descendants(-1):
        if semantic_names[joint] not in omitted_bones:
            bone, parent = bones.new(skeleton.names[joint]), skeleton.parents[joint]
            bone.head = skeleton.rest[joint]
            bone.tail = skeleton.rest[joint] + skeleton.tips.get(
                joint, bone_length * normalize_vectors(rng.normal(size=3))
            )
            bone.roll, bone.parent = roll, bones[skeleton.names[parent]] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = rotation_mode
    object_rotation = Matrix.Rotation(0 if upright else 1, 3, "Z") @ Matrix.Rotation(
        math.pi / 2, 3, "X"
    )
    rig.matrix_world = Matrix.LocRotScale(
        (0, 0, 0) if upright else (2, 1, 0), object_rotation, (0.01,) * 3
    )
    if omitted_bones:
        return rig
    bone_name_by_semantic_name = dict(zip(semantic_names, skeleton.names, strict=True))
    return Character(
        rig,
        UNREAL_BONE_PATTERN,
        lambda name: (
            bone_name_by_semantic_name.get(name)
            or bone_name_by_semantic_name[name.replace("ball", "foot")]
        ),
    )


def add_skinned_mesh(character):
    """Add a triangle with a shape key, skinned to the left hand."""
    rig, mesh = character.rig, bpy.data.meshes.new("Skin")
    corner = Vector(character.rest[0, 2])
    mesh.from_pydata(
        [corner, corner + Vector((5, 0, 0)), corner + Vector((0, 5, 0))], [], [(0, 1, 2)]
    )
    mesh_object = bpy.data.objects.new("Skin", mesh)
    bpy.context.scene.collection.objects.link(mesh_object)
    mesh_object.parent, mesh_object.modifiers.new("Armature", "ARMATURE").object = rig, rig
    mesh_object.vertex_groups.new(name=character.limbs[0][2]).add([0, 1, 2], 1, "REPLACE")
    mesh_object.shape_key_add(name="Basis")
    mesh_object.shape_key_add(name="Smile").data[1].co.x += 2
    return mesh_object


def get_fcurves(action):
    return list(
        action.layers[0].strips[0].channelbags[0].fcurves
        if bpy.app.version >= (4, 4)
        else action.fcurves
    )


def list_data_blocks():
    collections = (
        bpy.data.objects,
        bpy.data.actions,
        bpy.data.armatures,
        bpy.data.curves,
        bpy.data.collections,
    )
    return [sorted(collection.keys()) for collection in collections]


def capture_error_message(operator, **options):
    """Return the operator's one-line error, and assert that it added no data-blocks."""
    initial_data_blocks = list_data_blocks()
    try:
        operator(**options)
    except RuntimeError as error:
        assert list_data_blocks() == initial_data_blocks
        assert "\n" not in str(error).strip(), error
        return str(error)
    raise AssertionError(f"{operator.idname_py()} accepted {options}")
