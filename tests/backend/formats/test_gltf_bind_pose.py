import numpy as np
import pygltflib
import pytest
from scipy.spatial.transform import Rotation

from factories import (
    build_keyed_motion,
    build_random_motion,
    build_walk_motion,
)
from motiondoor import write_motion
from motiondoor.formats import read_motions
from motiondoor.formats.gltf_bind_pose import Skin, compute_bind_pose

CRAWL_ROTATIONS = {"hips": (90, 0, 0), "left_hip": (-90, 0, 0), "right_hip": (-90, 0, 0)}
CRAWL_ROTATIONS |= {"left_shoulder": (0, -90, 0), "right_shoulder": (0, 90, 0)}


@pytest.mark.parametrize("vertex_space", ["world", "z_up", "x_up", "scaled"])
@pytest.mark.parametrize("pose", [build_random_motion(1), build_keyed_motion(1, **CRAWL_ROTATIONS)])
def test_gltf_default_pose_does_not_affect_the_motion(tmp_path, pose, vertex_space):
    write_motion(motion := build_walk_motion(1), path := tmp_path / "clip.glb")
    document = pygltflib.GLTF2.load_from_bytes(path.read_bytes())
    for node, rotation in zip(document.nodes, pose.rotations[0], strict=False):
        node.rotation = rotation.tolist()
    vertex_to_world = np.eye(4)
    if axis := {"z_up": "x", "x_up": "z"}.get(vertex_space):
        mesh_rotation = Rotation.from_euler(axis, -90, degrees=True)
        vertex_to_world[:3, :3] = mesh_rotation.as_matrix()
        document.nodes[-1].rotation = mesh_rotation.as_quat().tolist()
    elif vertex_space == "scaled":
        vertex_to_world[:3] = np.column_stack([np.eye(3) / 100, (1, 2, 3)])
    blob = bytearray(document.binary_blob())
    inverse_bind_matrices = np.frombuffer(blob, "<f4", len(document.skins[0].joints) * 16).reshape(
        -1, 4, 4
    )
    inverse_bind_matrices[:] = vertex_to_world.T @ inverse_bind_matrices
    document.set_binary_blob(bytes(blob))
    path.write_bytes(b"".join(document.save_to_bytes()))
    (actual_motion,) = read_motions(path).values()
    assert np.allclose(actual_motion.positions, motion.positions, atol=1e-4)


@pytest.mark.parametrize("is_posed", [False, True])
@pytest.mark.parametrize("vertex_space", ["world", "mesh"])
@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("pitch_degrees", [0, -90], ids=["y_up", "z_up"])
def test_gltf_bind_pose_keeps_the_armature_heading(pitch_degrees, scale, vertex_space, is_posed):
    """Node 0 is the armature and the mesh. assimp writes bind matrices in that node's space."""
    heading_rotation = Rotation.from_euler("y", 57, degrees=True)
    rotation = heading_rotation * Rotation.from_euler("x", pitch_degrees, degrees=True)
    positions = heading_rotation.apply(np.vstack([np.zeros(3), build_walk_motion(1).positions[0]]))
    expected_bind_pose = np.tile(np.eye(4), (len(positions), 1, 1))
    expected_bind_pose[:, :3, :3] = rotation.as_matrix() * scale
    expected_bind_pose[:, :3, 3] = positions + np.array([2, 0, -1])
    vertex_to_world = expected_bind_pose[0] if vertex_space == "mesh" else np.eye(4)
    joints = list(range(1, len(expected_bind_pose)))
    skin = Skin(joints, np.linalg.inv(expected_bind_pose[joints]) @ vertex_to_world, meshes=[0])
    default_pose = expected_bind_pose.copy()
    if is_posed:
        joint_rotation = Rotation.from_euler("z", 40, degrees=True).as_matrix()
        default_pose[-1, :3, :3] = expected_bind_pose[-1, :3, :3] @ joint_rotation
    actual_bind_pose = compute_bind_pose(default_pose, [-1, 0, *[1] * (len(joints) - 1)], [skin])
    assert np.allclose(actual_bind_pose, expected_bind_pose)
