import pygltflib

from factories import (
    build_walk_motion,
)
from motiondoor import write_motion


def test_glb_has_a_matte_material_and_buffer_targets(tmp_path):
    write_motion(build_walk_motion(1), tmp_path / "clip.glb")
    document = pygltflib.GLTF2.load_from_bytes((tmp_path / "clip.glb").read_bytes())
    material = document.materials[document.meshes[0].primitives[0].material]
    assert material.pbrMetallicRoughness.metallicFactor == 0
    assert sum(view.target is not None for view in document.bufferViews) == 4
