"""Writers of FBX fixtures that resemble the output of motion capture systems."""

import subprocess

import numpy as np

from motiondoor import write_motion
from motiondoor.motion.canonical_skeleton import CANONICAL_SKELETON
from motiondoor.motion.rotations import to_euler

SCENE_SCRIPT = """import bpy, os, sys
bpy.ops.wm.read_factory_settings(use_empty=True)
for file in sys.argv[2:]:
    bpy.ops.import_anim.bvh(filepath=file, global_scale=0.01, update_scene_fps=True)
bpy.ops.mesh.primitive_cube_add()
for frame in (1, 50):
    bpy.context.object.keyframe_insert("location", frame=frame)
for _ in range(20):
    bpy.ops.object.empty_add()
bpy.context.scene.frame_end = 120
bpy.ops.export_scene.fbx(
    filepath=sys.argv[1], bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False)
os._exit(0)"""


def write_binary_fbx(motions, path, bpy_python):
    """Write one armature for each of `motions`, an animated prop and 20 markers."""
    bvh_paths = [path.with_name(f"{name}.bvh") for name in motions]
    for bvh_path, motion in zip(bvh_paths, motions.values(), strict=True):
        write_motion(motion, bvh_path)
    subprocess.run(
        [bpy_python, "-c", SCENE_SCRIPT, path, *bvh_paths], check=True, capture_output=True
    )


def format_block(header, *lines):
    return "\n".join([f"{header} {{", *lines, "}"])


def write_ascii_fbx(motion, path):
    """Write a skeleton and its curves at 20 fps, with no mesh and no bind pose."""
    objects = [format_block('AnimationStack: 1, "AnimStack::Take 001", ""')]
    objects += [format_block('AnimationLayer: 2, "AnimLayer::Base", ""')]
    connections = ['C: "OO",2,1']
    for joint, (name, parent) in enumerate(
        zip(CANONICAL_SKELETON.names, CANONICAL_SKELETON.parents, strict=True)
    ):
        model_id, (x, y, z) = 100 * (joint + 1), 100 * CANONICAL_SKELETON.offsets[joint]
        properties = format_block(
            "Properties70:", f'P: "Lcl Translation", "Lcl Translation", "", "A",{x},{y},{z}'
        )
        objects.append(
            format_block(f'Model: {model_id}, "Model::Actor:{name}", "LimbNode"', properties)
        )
        objects.append(
            format_block(f'NodeAttribute: {model_id + 1}, "NodeAttribute::", "LimbNode"')
        )
        connections += [
            f'C: "OO",{model_id},{100 * (parent + 1)}',
            f'C: "OO",{model_id + 1},{model_id}',
        ]
        tracks = {"Lcl Rotation": np.degrees(to_euler(motion.rotations[:, joint], "xyz"))}
        tracks |= {} if joint else {"Lcl Translation": 100 * motion.pelvis}
        for node_id, (channel, values) in zip(
            (model_id + 10, model_id + 20), tracks.items(), strict=False
        ):
            objects.append(format_block(f'AnimationCurveNode: {node_id}, "AnimCurveNode::", ""'))
            connections += [f'C: "OO",{node_id},2', f'C: "OP",{node_id},{model_id}, "{channel}"']
            for curve_id, axis, column in zip(
                range(node_id + 1, node_id + 4), "XYZ", values.T, strict=True
            ):
                objects.append(
                    format_block(
                        f'AnimationCurve: {curve_id}, "AnimCurve::", ""', *_format_keys(column)
                    )
                )
                connections.append(f'C: "OP",{curve_id},{node_id}, "d|{axis}"')
    frame_rate_properties = (
        'P: "TimeMode", "enum", "", "",14',
        'P: "CustomFrameRate", "double", "Number", "",20',
    )
    sections = [
        format_block("FBXHeaderExtension:", "FBXVersion: 7400"),
        format_block("GlobalSettings:", format_block("Properties70:", *frame_rate_properties)),
    ]
    sections += [format_block("Objects:", *objects), format_block("Connections:", *connections)]
    path.write_text("\n".join(["; FBX 7.4.0 project file", *sections, ""]))


def _format_keys(values):
    arrays = {
        "KeyTime": 46186158000 // 20 * np.arange(len(values)),
        "KeyValueFloat": values.round(4),
    }
    arrays |= {"KeyAttrFlags": [4], "KeyAttrDataFloat": [0] * 4, "KeyAttrRefCount": [len(values)]}
    return [
        format_block(f"{key}: *{len(array)}", f"a: {','.join(map(str, array))}")
        for key, array in arrays.items()
    ]
