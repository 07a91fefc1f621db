"""Writing a motion as a GLB file, on the skinned mannequin."""

from pathlib import Path

import numpy as np
import pygltflib as gl

from motiondoor.arrays import Array, normalize_vectors
from motiondoor.motion.fingers import SKELETON_WITH_FINGERS
from motiondoor.motion.mannequin import build_mannequin_mesh
from motiondoor.motion.motion import Motion
from motiondoor.motion.rotations import unwrap_quaternions

_COMPONENT_TYPES = {"<f4": gl.FLOAT, "<u2": gl.UNSIGNED_SHORT}
_ACCESSOR_TYPES = {1: gl.SCALAR, 3: gl.VEC3, 4: gl.VEC4, 16: gl.MAT4}


def write_glb(motion: Motion, path: Path) -> None:
    """Write the skinned mannequin and one animation of its 52 joints, in meters with Y up."""
    document, binary_buffer = gl.GLTF2(), bytearray()

    def add_accessor(values: Array, dtype: str = "<f4", target: int | None = None) -> int:
        """Append (count, width) `values` to the buffer, and return their accessor's index."""
        rows = np.ascontiguousarray(values.reshape(len(values), -1), dtype)
        document.bufferViews.append(
            gl.BufferView(
                buffer=0, byteOffset=len(binary_buffer), byteLength=rows.nbytes, target=target
            )
        )
        binary_buffer.extend(rows.tobytes() + bytes(-rows.nbytes % 4))
        accessor = gl.Accessor(
            bufferView=len(document.bufferViews) - 1,
            componentType=_COMPONENT_TYPES[dtype],
            count=len(rows),
            type=_ACCESSOR_TYPES[rows.shape[1]],
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
        )
        document.accessors.append(accessor)
        return len(document.accessors) - 1

    skeleton = SKELETON_WITH_FINGERS
    joints = list(range(len(skeleton.names)))
    document.nodes = [
        gl.Node(
            name=skeleton.names[joint],
            translation=skeleton.offsets[joint].tolist(),
            children=skeleton.get_children(joint),
        )
        for joint in joints
    ]
    document.nodes.append(gl.Node(name="mannequin", mesh=0, skin=0))
    document.scenes, document.scene = [gl.Scene(nodes=[0, len(joints)])], 0
    inverse_bind_matrices = np.tile(np.eye(4), (len(joints), 1, 1))
    inverse_bind_matrices[:, 3, :3] = -skeleton.rest  # column-major
    document.skins = [
        gl.Skin(joints=joints, inverseBindMatrices=add_accessor(inverse_bind_matrices), skeleton=0)
    ]

    vertices, triangles, vertex_joints = build_mannequin_mesh()
    joint_weights = np.array([1, 0, 0, 0])
    attributes = gl.Attributes(
        POSITION=add_accessor(vertices, target=gl.ARRAY_BUFFER),
        JOINTS_0=add_accessor(vertex_joints[:, None] * joint_weights, "<u2", gl.ARRAY_BUFFER),
        WEIGHTS_0=add_accessor(
            np.tile(joint_weights, (len(vertex_joints), 1)), target=gl.ARRAY_BUFFER
        ),
    )
    index_accessor = add_accessor(triangles.ravel(), "<u2", gl.ELEMENT_ARRAY_BUFFER)
    primitive = gl.Primitive(attributes=attributes, indices=index_accessor, material=0)
    # The default material is fully metallic, and renders dark without an environment map.
    pbr_parameters = gl.PbrMetallicRoughness(
        baseColorFactor=[0.8, 0.8, 0.8, 1.0], metallicFactor=0.0, roughnessFactor=0.8
    )
    document.materials = [gl.Material(name="mannequin", pbrMetallicRoughness=pbr_parameters)]
    document.meshes = [gl.Mesh(name="mannequin", primitives=[primitive])]

    time_accessor = add_accessor(np.arange(len(motion)) / motion.fps)
    rotations = unwrap_quaternions(normalize_vectors(motion.compute_rotations_with_fingers()))
    curves = [
        (0, "translation", motion.pelvis),
        *((joint, "rotation", rotations[:, joint]) for joint in joints),
    ]
    animation = gl.Animation(name="motion")
    for sampler_index, (joint, target, values) in enumerate(curves):
        animation.samplers.append(
            gl.AnimationSampler(input=time_accessor, output=add_accessor(values))
        )
        channel_target = gl.AnimationChannelTarget(node=joint, path=target)
        animation.channels.append(gl.AnimationChannel(sampler=sampler_index, target=channel_target))
    document.animations = [animation]
    document.buffers = [gl.Buffer(byteLength=len(binary_buffer))]
    document.set_binary_blob(bytes(binary_buffer))
    path.write_bytes(b"".join(document.save_to_bytes()))
