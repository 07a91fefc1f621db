"""Exported takes, also through readers other than Blender."""

import resource
import shutil
import subprocess

import bpy
import numpy as np
import pygltflib
import pytest
from rig_factories import (
    add_skinned_mesh,
    apply_motion,
    build_character,
    capture_error_message,
    create_rigify_character,
    list_data_blocks,
)

from motiondoor import read_motion
from motiondoor.arrays import compute_norm

ops = bpy.ops.motiondoor


def create_takes(character):
    bpy.context.scene.frame_set(50)
    for motion_name, is_kept in (("walk", True), ("kick", False), ("wave", True)):
        apply_motion(motion_name, seconds=2)
        character.action.motiondoor.kept = is_kept
    return character


@pytest.mark.parametrize("create_character", [build_character, create_rigify_character])
def test_glb_contains_kept_takes_from_time_zero_with_every_bone_keyed(create_character, tmp_path):
    character = create_takes(create_character())
    add_skinned_mesh(character)
    bpy.data.scenes.new("Another shot")
    bpy.ops.object.mode_set(mode="POSE")
    initial_data_blocks, evaluated_frames = list_data_blocks(), character.evaluate_frames()
    ops.export_takes(filepath=str(tmp_path / "character.glb"))
    assert (list_data_blocks(), bpy.context.mode, character.action.name) == (
        initial_data_blocks,
        "POSE",
        "wave",
    )
    gltf = pygltflib.GLTF2.load(tmp_path / "character.glb")
    assert len(gltf.scenes) == 1
    assert sorted(animation.name for animation in gltf.animations) == ["walk", "wave"]
    (rig,) = (node for node in gltf.nodes if node.name == character.name)
    assert (rig.scale or [1] * 3) == pytest.approx(list(character.rig.scale))
    for animation in gltf.animations:
        rotated_nodes = {
            channel.target.node
            for channel in animation.channels
            if channel.target.path == "rotation"
        }
        assert rotated_nodes >= set(gltf.skins[0].joints)
        time_accessors = [gltf.accessors[sampler.input] for sampler in animation.samplers]
        assert (
            min(accessor.min[0] for accessor in time_accessors),
            max(accessor.max[0] for accessor in time_accessors),
        ) == pytest.approx((0, 59 / 30))
    exported_positions = read_motion(tmp_path / "character.glb", "wave").positions
    wrist_distances = (
        compute_norm(exported_positions[:, 21] - exported_positions[:, 17]),
        compute_norm(evaluated_frames.limbs[:, 1, 2] - evaluated_frames.limbs[:, 1, 0]),
    )
    assert np.corrcoef(*wrist_distances)[0, 1] > 0.99


def test_fbx_export_writes_one_file_per_take(tmp_path):
    character = create_takes(build_character())
    add_skinned_mesh(character)
    ops.export_takes(filepath=str(tmp_path / "character"), kind="FBX_EACH")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "character_walk.fbx",
        "character_wave.fbx",
    ]
    evaluated_frames = character.evaluate_frames()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "character_wave.fbx"), anim_offset=0)
    assert (character.action.name, tuple(character.action.frame_range)) == ("Rig|wave", (0, 59))
    assert np.allclose(character.evaluate_frames().world, evaluated_frames.world, atol=1e-3)


@pytest.mark.skipif(not shutil.which("assimp"), reason="needs the assimp command")
def test_assimp_reads_the_same_motion_from_an_fbx(tmp_path):
    add_skinned_mesh(create_takes(build_character()))
    ops.export_takes(filepath=str(tmp_path / "character"), kind="FBX_EACH")
    ops.export_takes(filepath=str(tmp_path / "character.glb"))
    subprocess.run(["assimp", "export", "character_walk.fbx", "read.glb"], cwd=tmp_path, check=True)
    assimp_motion = read_motion(tmp_path / "read.glb")
    expected_motion = read_motion(tmp_path / "character.glb", "walk")
    assert assimp_motion.seconds == pytest.approx(expected_motion.seconds, abs=0.01)
    assert compute_norm(assimp_motion.positions - expected_motion.positions).max() < 0.01


def test_export_without_kept_takes_raises(tmp_path):
    build_character()
    assert "star" in capture_error_message(
        ops.export_takes, filepath=str(tmp_path / "character.glb")
    )


@pytest.mark.parametrize("kind", ["GLB_EACH", "FBX_EACH"])
def test_existing_files_require_the_overwrite_option(default_character, tmp_path, kind):
    create_takes(default_character)
    existing_path = tmp_path / f"character_wave.{kind[:3].lower()}"
    existing_path.write_text("approved")
    options = {"filepath": str(tmp_path / "character"), "kind": kind}
    assert existing_path.name in capture_error_message(ops.export_takes, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["approved"]
    ops.export_takes(**options, overwrite=True)
    assert existing_path.stat().st_size > 1000


def test_file_names_preserve_unicode_letters(default_character, tmp_path):
    for name in ("歩く", "Ходьба: 2", "नमस्ते", "a/b", "A?B", "!!"):
        apply_motion("wave", seconds=0.3)
        default_character.action.name, default_character.action.motiondoor.kept = name, True
    ops.export_takes(filepath=str(tmp_path / "character"), kind="GLB_EACH")
    assert {path.stem.lower().removeprefix("character_") for path in tmp_path.iterdir()} == {
        *("歩く", "ходьба_2", "नमस्ते", "a_b", "a_b_2", "take")
    }


@pytest.mark.parametrize("kind", ["GLB", "FBX_EACH"])
def test_write_failure_reports_one_line_and_leaves_no_file(default_character, tmp_path, kind):
    """A file size limit makes `write` fail as a full disk does."""
    create_takes(default_character)
    file_size_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, file_size_limits[1]))
    try:
        message = capture_error_message(
            ops.export_takes, filepath=str(tmp_path / "character.glb"), kind=kind
        )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, file_size_limits)
    assert message.strip().endswith(": File too large.")
    assert not list(tmp_path.iterdir())
