"""A script that runs in Blender. Arguments: -- FILE.fbx OUTPUT_DIRECTORY MAX_JOINT_FRAMES.

It writes one .npz for each take of each skeleton, and then result.txt, which is empty on success
and otherwise holds the error message.
"""

import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

MIN_JOINT_COUNT = 13


def import_fbx(path: str) -> None:
    """Import `path` into an empty scene, with the newest available importer."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if "fbx_import" in dir(bpy.ops.wm):  # from Blender 4.5; it reads ASCII too
        bpy.ops.wm.fbx_import(filepath=path)
    elif not Path(path).read_bytes().startswith(b"Kaydara"):
        raise RuntimeError("it is not binary FBX, and ASCII FBX needs Blender 4.5 or later")
    else:
        bpy.ops.import_scene.fbx(filepath=path)


def find_skeletons() -> list[tuple[Any, list[Any]]]:
    """Return each skeleton's owner and joints: an armature's bones, or a hierarchy of empties."""
    skeletons = [
        (scene_object, list(scene_object.pose.bones))
        for scene_object in bpy.data.objects
        if scene_object.type == "ARMATURE"
    ]
    if not skeletons:
        root_objects = [
            scene_object for scene_object in bpy.data.objects if not scene_object.parent
        ]
        skeletons = [(root, [root, *root.children_recursive]) for root in root_objects]
    return [
        (skeleton_object, joints)
        for skeleton_object, joints in skeletons
        if len(joints) >= MIN_JOINT_COUNT
    ]


def find_takes() -> dict[str, list[tuple[Any, Any, Any]]]:
    """Return the (object, action, slot) bindings of each take, by take name."""
    takes: dict[str, list[tuple[Any, Any, Any]]] = {}
    for action in bpy.data.actions:
        slots = {slot.name_display: slot for slot in getattr(action, "slots", ())}
        for scene_object in bpy.data.objects:
            if action.name.startswith(f"{scene_object.name}|"):
                name = action.name.split("|")[1]
                takes.setdefault(name, []).append(
                    (scene_object, action, next(iter(slots.values()), None))
                )
            elif scene_object.name in slots:
                takes.setdefault(action.name, []).append(
                    (scene_object, action, slots[scene_object.name])
                )
    return takes


def get_world_matrices(
    skeleton_object: Any, joints: list[Any], use_rest_pose: bool = False
) -> list[Any]:
    """Return each joint's 4x4 world matrix in the current frame, or in the rest pose."""
    if skeleton_object.type != "ARMATURE":
        return [joint.matrix_world.copy() for joint in joints]
    return [
        skeleton_object.matrix_world @ (joint.bone.matrix_local if use_rest_pose else joint.matrix)
        for joint in joints
    ]


def export_takes(output_directory: Path, max_joint_frames: int) -> None:
    """Sample every take on every frame, and write one .npz per take and skeleton."""
    scene, skeletons = bpy.context.scene, find_skeletons()
    rest_poses = [get_world_matrices(*skeleton, use_rest_pose=True) for skeleton in skeletons]
    for take_index, (name, bindings) in enumerate(find_takes().items()):
        for scene_object, action, slot in bindings:
            scene_object.animation_data_create().action = action
            if slot:
                scene_object.animation_data.action_slot = slot
        frame_bounds = [round(bound) for _, action, _ in bindings for bound in action.frame_range]
        frames = range(min(frame_bounds), max(frame_bounds) + 1)
        if len(frames) * sum(len(joints) for _, joints in skeletons) > max_joint_frames:
            raise RuntimeError(
                f"take {name!r} is too long; the limit is {max_joint_frames} joint frames"
            )
        poses: list[list[Any]] = [[] for _ in skeletons]
        for frame in frames:
            scene.frame_set(frame)
            for skeleton, matrices in zip(skeletons, poses, strict=True):
                matrices.append(np.array(get_world_matrices(*skeleton), np.float32))
        for skeleton_index, ((skeleton_object, joints), rest_pose, matrices) in enumerate(
            zip(skeletons, rest_poses, poses, strict=True)
        ):
            index_by_name = {joint.name: index for index, joint in enumerate(joints)}
            np.savez(
                output_directory / f"{take_index:05d}-{skeleton_index:03d}.npz",
                name=f"{name} {skeleton_object.name}" if len(skeletons) > 1 else name,
                names=list(index_by_name),
                parents=[
                    index_by_name.get(joint.parent and joint.parent.name, -1) for joint in joints
                ],
                rest=np.array(rest_pose),
                world=np.array(matrices),
                fps=scene.render.fps / scene.render.fps_base,
            )


if __name__ == "__main__":
    path, output_directory, max_joint_frames = sys.argv[sys.argv.index("--") + 1 :]
    error_message = ""
    try:
        import_fbx(path)
        export_takes(Path(output_directory), int(max_joint_frames))
    except RuntimeError as error:
        error_message = str(error).strip().splitlines()[-1].removeprefix("Error: ")
    Path(output_directory, "result.txt").write_text(error_message, "utf-8")
    os._exit(0)  # some versions of bpy hang at exit
