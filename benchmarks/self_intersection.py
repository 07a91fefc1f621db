"""Measure how often a skinned character's forearms and hands are inside its body or the floor.

A frame intersects if a vertex of a forearm or hand is more than 2 cm inside the mesh of the torso,
head or thighs, or below the floor. Containment uses the mesh's winding number, and depth the
distance to its triangles, so the solver's collision volumes are not used. Lengths are scaled to a
body with legs of 0.82 m. Run it in a Python that has bpy, on an FBX or GLB character:

    python -m benchmarks.self_intersection character.fbx --girth 1.5
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree

from motiondoor import Generator, Motion, Plan
from motiondoor.arrays import Array, compute_dot_product, compute_norm, normalize_vectors
from motiondoor.motion.root_motion import RootTransform
from motiondoor.plan.library import Library
from motiondoor.retarget.armature import Armature
from motiondoor.retarget.baking import BakeOptions, bake_motion
from motiondoor.retarget.constraint_evaluator import ConstraintEvaluator
from motiondoor.retarget.control_rig import ControlRig
from motiondoor.retarget.skin import SkinnedMesh, measure_shape

ACTION_NAMES = """walk; run; jump; sit down; wave; clap; akimbo; cross arms; hands behind back;
hands on head; hands behind head; touch ear; hands on face; hands on chest; hands on stomach;
hands on knees; touch toes; hands together; salute; bow; facepalm; think; pray; drink; box; hook;
golf swing; sword slash; aim a rifle; throw; dance; floss dance; squat; push-up; sit-up; crawl;
sit on the floor; hug knees; lie down; shiver"""
MAX_DEPTH_METERS = 0.02
FRAME_STRIDE = 3
_MIN_SECONDS = 3.0
_CANDIDATE_COUNT = 8  # vertices per frame that get the exact test


@dataclass(frozen=True)
class Character:
    """A rig and its skin at rest, in the armature's space and units."""

    rig: ControlRig
    vertices: Array  # (n, 3)
    triangles: Array  # (m, 3)
    weights: Array  # (n, bones); each row sums to 1

    def sum_weights(self, *joints: int) -> Array:
        """Return (n,): each vertex's weight on `joints` and on their descendants."""
        return self.weights[:, self.list_bones(*joints)].sum(axis=1)

    def list_bones(self, *joints: int) -> list[int]:
        """Return the armature's bones at and below the humanoid's `joints`."""
        subtree_roots = [self.rig.body_bones[joint] for joint in joints]
        return [
            bone
            for subtree_root in subtree_roots
            for bone in (subtree_root, *self.rig.armature.skeleton.get_descendants(subtree_root))
        ]


def load_character(path: Path) -> Character:
    """Import the first armature of an FBX or GLB file, with the meshes that it deforms."""
    import bpy

    from blender_addon.scene.armature_reader import read_armature
    from blender_addon.scene.skin import read_skinned_meshes

    bpy.ops.wm.read_factory_settings(use_empty=True)
    importer = bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf
    importer(filepath=str(path))
    objects = bpy.context.scene.objects
    armature = next(scene_object for scene_object in objects if scene_object.type == "ARMATURE")
    rig = ControlRig.from_armature(read_armature(armature))
    meshes = read_skinned_meshes(bpy.context.scene, armature)
    vertex_offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    weights = np.zeros((vertex_offsets[-1], len(rig.armature.bones)))
    skinned_objects = [
        scene_object
        for scene_object in objects
        if scene_object.type == "MESH" and scene_object.find_armature() == armature
    ]
    for vertex_offset, mesh_object in zip(vertex_offsets[:-1], skinned_objects, strict=True):
        bones = [rig.armature.index_by_name.get(group.name) for group in mesh_object.vertex_groups]
        for vertex in mesh_object.data.vertices:
            for group in vertex.groups:
                if bones[group.group] is not None:
                    weights[vertex_offset + vertex.index, bones[group.group]] = group.weight
    return Character(
        rig,
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate(
            [mesh.triangles + vertex_offsets[index] for index, mesh in enumerate(meshes)]
        ),
        weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9),
    )


def widen_character(character: Character, girth: float) -> Character:
    """Scale the torso's and the legs' width and depth by `girth`, and move the arms outward."""
    humanoid, armature = character.rig.humanoid, character.rig.armature
    bone_map, rest_positions = humanoid.bones, humanoid.to_canonical_points(humanoid.skeleton.rest)
    axis = rest_positions[[bone_map.hips, bone_map.chest]].mean(axis=0)

    def compute_offsets(points: Array) -> Array:
        return (humanoid.to_canonical_points(points) - axis) * (girth - 1, 0, girth - 1)

    def translate_points(points: Array, offsets: Array) -> Array:
        return humanoid.to_rig_points(humanoid.to_canonical_points(points) + offsets)

    head_positions = armature.skeleton.rest
    bone_offsets, vertex_offsets = (
        compute_offsets(head_positions),
        compute_offsets(character.vertices),
    )
    for joint in (
        bone_map.head,
        *(arm.upper for arm in bone_map.arms),
        *(leg.end for leg in bone_map.legs),
    ):
        offset = compute_offsets(humanoid.skeleton.rest[joint])  # these parts keep their size
        bone_offsets[character.list_bones(joint)] = offset
        vertex_offsets += character.sum_weights(joint)[:, None] * (offset - vertex_offsets)
    bones = tuple(
        replace(
            bone, head=translate_points(bone.head, offset), tail=translate_points(bone.tail, offset)
        )
        for bone, offset in zip(armature.bones, bone_offsets, strict=True)
    )
    vertices = translate_points(character.vertices, vertex_offsets)
    return replace(character, rig=ControlRig.from_armature(Armature(bones)), vertices=vertices)


def skin_frames(character: Character, motion: Motion) -> Iterator[Array]:
    """Yield (n, 3) vertices in metres, Y up, for every FRAME_STRIDE-th frame of `motion`."""
    rig, dominant_bones = character.rig, character.weights.argmax(axis=1)
    mesh = SkinnedMesh(character.vertices, character.triangles, dominant_bones.item)
    baked_animation = bake_motion(
        motion, rig, RootTransform(), BakeOptions("HIPS", shape=measure_shape(rig, [mesh]))
    )
    evaluator = ConstraintEvaluator(rig.armature, baked_animation.expected)
    transforms = np.zeros((len(motion), len(rig.armature.bones), 3, 4))
    for index, bone in enumerate(rig.armature.bones):
        transform = evaluator._evaluate_bone(index).apply_offset(-bone.head)
        transforms[:, index, :, :3], transforms[:, index, :, 3] = transform
    weights = csr_matrix(character.weights)
    for frame_transforms in transforms[::FRAME_STRIDE]:
        blended_transforms = (weights @ frame_transforms.reshape(-1, 12)).reshape(-1, 3, 4)
        vertices = (
            compute_dot_product(blended_transforms[..., :3], character.vertices[:, None])
            + blended_transforms[..., 3]
        )
        yield rig.humanoid.to_canonical_points(vertices)


def measure_depths(character: Character, motion: Motion) -> Array:
    """Return (sampled frames, 2) metres: the arms' depth in the body, and in the floor."""
    bone_map = character.rig.humanoid.bones
    limb_joints = (*(arm.upper for arm in bone_map.arms), *(leg.lower for leg in bone_map.legs))
    triangles = character.triangles[
        (character.sum_weights(*limb_joints) < 0.5)[character.triangles].all(1)
    ]
    probe_vertex_indices = np.flatnonzero(
        character.sum_weights(*(arm.lower for arm in bone_map.arms)) > 0.5
    )
    # Fingers have most of the vertices; one per cubic centimetre is enough.
    grid_cells = np.floor(
        100
        * character.rig.humanoid.to_canonical_points(character.vertices[probe_vertex_indices])
        / 1.5
    )
    probe_vertex_indices = probe_vertex_indices[np.unique(grid_cells, axis=0, return_index=True)[1]]
    return np.array(
        [
            (
                _measure_depth(vertices[probe_vertex_indices], vertices[triangles]),
                -vertices[probe_vertex_indices, 1].min(),
            )
            for vertices in skin_frames(character, motion)
        ]
    )


def _measure_depth(points: Array, corners: Array) -> float:
    """Return the greatest depth of (n, 3) `points` in a mesh of (m, 3, 3) `corners`, or 0."""
    centroids = corners.mean(axis=1)
    kd_tree = KDTree(centroids, balanced_tree=False, compact_nodes=False)
    distances, nearest_indices = kd_tree.query(points, distance_upper_bound=0.2)
    is_candidate = np.isfinite(distances) & (distances > MAX_DEPTH_METERS)
    points, nearest_indices = points[is_candidate], nearest_indices[is_candidate]
    depths = compute_dot_product(
        centroids[nearest_indices] - points, _compute_normals(corners[nearest_indices])
    )
    points = points[np.argsort(-depths)[: min(_CANDIDATE_COUNT, (depths > 0.01).sum())]]
    local_meshes = (corners - point for point in points)
    return max(
        (
            _measure_distance(local_corners)
            for local_corners in local_meshes
            if _is_inside(local_corners)
        ),
        default=0.0,
    )


def _compute_normals(corners: Array) -> Array:
    return normalize_vectors(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _is_inside(corners: Array) -> bool:
    """Whether the generalized winding number of the mesh around the origin exceeds a half."""
    corner_a, corner_b, corner_c = normalize_vectors(corners).swapaxes(0, 1)
    angles = np.arctan2(
        compute_dot_product(corner_a, np.cross(corner_b, corner_c)),
        1
        + compute_dot_product(corner_a, corner_b)
        + compute_dot_product(corner_b, corner_c)
        + compute_dot_product(corner_c, corner_a),
    )
    return bool(angles.sum() / (2 * np.pi) > 0.5)


def _measure_distance(corners: Array) -> float:
    """Return the distance from the origin to the nearest of the triangles."""
    corners = corners[np.argsort(compute_norm(corners.sum(axis=1)))[:64]]
    edges, normals = np.roll(corners, -1, axis=1) - corners, _compute_normals(corners)
    fractions = (
        -compute_dot_product(corners, edges) / np.maximum(compute_dot_product(edges, edges), 1e-12)
    ).clip(0, 1)
    edge_distance = compute_norm(corners + fractions[..., None] * edges).min()
    is_over_face = (compute_dot_product(np.cross(corners, edges), normals[:, None]) > 0).all(axis=1)
    return float(
        np.abs(compute_dot_product(corners[:, 0], normals))[is_over_face].min(initial=edge_distance)
    )


def generate_motions(generator: Generator, seed: int) -> Iterator[tuple[str, Motion]]:
    """Yield the name and the motion of each action, from the library's plan for it."""
    actions = {action.name: action for action in Library().actions}
    for name in map(str.strip, ACTION_NAMES.split(";")):
        action = actions[name]
        plan = Plan((*action.before, *action.periods, *action.after))
        seconds = plan.seconds if action.kind == "once" else max(plan.seconds or 0, _MIN_SECONDS)
        yield name, generator.generate(action.caption or name, seconds, seed, plan=plan)


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--girth", "girths", multiple=True, default=(1.0, 1.5), help="The torso's scale.")
@click.option("--model", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
def main(path: Path, girths: tuple[float, ...], model: Path | None, seed: int) -> None:
    motions = dict(generate_motions(Generator.load(model), seed))
    original_character = load_character(path)
    for girth in girths:
        character = widen_character(original_character, girth)
        depths = {name: measure_depths(character, motion) for name, motion in motions.items()}
        for name, clip_depths in depths.items():
            if clip_depths.max() > MAX_DEPTH_METERS:
                fraction = (clip_depths.max(axis=1) > MAX_DEPTH_METERS).mean()
                click.echo(
                    f"  {name}: {fraction:.0%} of frames, up to {100 * clip_depths.max():.1f} cm"
                )
        body_penetration_rate, floor_penetration_rate = (
            np.concatenate(list(depths.values())) > MAX_DEPTH_METERS
        ).mean(axis=0)
        click.echo(
            f"girth {girth:g}: {body_penetration_rate:.2%} of frames in the body, "
            f"{floor_penetration_rate:.2%} in the floor"
        )


if __name__ == "__main__":
    main()
