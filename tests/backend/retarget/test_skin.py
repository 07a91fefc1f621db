import numpy as np
import pytest

from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON
from motiondoor.retarget.body_shape import estimate_shape
from motiondoor.retarget.skin import SkinnedMesh, measure_shape
from retarget_factories import TORSO_RADIUS, build_rig, build_wide_character


def test_measure_shape_samples_triangle_interiors():
    _, shape = build_wide_character()
    assert np.allclose([volume.radii[::2] for volume in shape.torso[1:]], TORSO_RADIUS, atol=0.01)


@pytest.mark.parametrize("vertex_count", [0, 3])
def test_zero_area_mesh_falls_back_to_the_skeleton_estimate(vertex_count):
    rig = build_rig(CANONICAL_SKELETON)
    triangles = np.arange(vertex_count).reshape(-1, 3)
    shape = measure_shape(rig, [SkinnedMesh(np.zeros((vertex_count, 3)), triangles, lambda _: 0)])
    assert np.array_equal(shape.torso[0].radii, estimate_shape(rig.humanoid).torso[0].radii)
