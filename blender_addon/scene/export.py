# SPDX-License-Identifier: GPL-3.0-or-later
"""Export of takes as GLB or FBX through Blender's exporters, from a proxy copy of the rig."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import bpy
from mathutils import Matrix

from motiondoor.atomic_write import write_atomically
from motiondoor.errors import MotionDoorError

from . import actions
from .export_hierarchy import bake_parent_transform, connect_deform_bones
from .fcurves import retime_keyframes
from .frame_evaluation import preserve_current_frame

_EXPORTER_BY_SUFFIX = {".glb": "io_scene_gltf2", ".fbx": "io_scene_fbx"}
_MAX_NAME_BYTES = 120  # most file systems allow 255 for the whole file name


def sanitize_file_name(name: str) -> str:
    """Keep letters, marks and digits of any script, and replace other runs by an underscore."""
    characters = (
        character if unicodedata.category(character)[0] in "LMN" or character == "-" else " "
        for character in unicodedata.normalize("NFC", name)
    )
    sanitized_name = "_".join("".join(characters).split())
    return sanitized_name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") or "take"


def assign_output_paths(
    takes: list[bpy.types.Action], path: Path, file_per_take: bool
) -> dict[Path, list[bpy.types.Action]]:
    """Return the takes by output path. `file_per_take` appends each name to the stem of `path`."""
    if not file_per_take:
        return {path: takes}
    takes_by_path: dict[Path, list[bpy.types.Action]] = {}
    for take in takes:
        stem = f"{path.stem}_{sanitize_file_name(take.name)}"
        used_stems = {output_path.stem.casefold() for output_path in takes_by_path}
        candidate_stems = (
            stem if suffix_index == 1 else f"{stem}_{suffix_index}" for suffix_index in count(1)
        )
        unique_stem = next(name for name in candidate_stems if name.casefold() not in used_stems)
        takes_by_path[path.with_name(unique_stem + path.suffix)] = [take]
    return takes_by_path


def export_takes(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    takes_by_path: dict[Path, list[bpy.types.Action]],
) -> None:
    """Write each file of `takes_by_path` atomically, in the format of its suffix."""
    # Game engines do not use a control rig's non-deforming bones.
    deform_only = any(bone.constraints for bone in armature.pose.bones)
    for output_path, clips in takes_by_path.items():
        suffix = output_path.suffix.lower()
        if _EXPORTER_BY_SUFFIX[suffix] not in context.preferences.addons:
            raise MotionDoorError(
                f"Switch on Blender's {suffix[1:].upper()} add-on to export that format."
            )
        with (
            write_atomically(output_path) as temporary_path,
            _create_proxy_collection(context, armature, clips) as collection,
        ):
            try:
                (_write_glb if suffix == ".glb" else _write_fbx)(
                    temporary_path, collection, deform_only
                )
            except RuntimeError as error:
                raise MotionDoorError(
                    f"Cannot write {output_path}: {_extract_cause(error)}."
                ) from error


def _extract_cause(error: RuntimeError) -> str:
    """Return the cause from the exporter's traceback, which `bpy.ops` embeds in `error`."""
    if os_errors := re.findall(r"\[(?:Errno|WinError) \d+\] ([^:\n]+)", str(error)):
        return str(os_errors[-1]).rstrip(".")
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").rstrip(".") if lines else "the exporter failed"


@contextmanager
def _create_proxy_collection(
    context: bpy.types.Context, armature: bpy.types.Object, takes: list[bpy.types.Action]
) -> Iterator[str]:
    """Yield the name of a temporary collection with proxies of the rig and its meshes."""
    with ExitStack() as cleanup_stack:
        cleanup_stack.enter_context(preserve_current_frame(context.scene))
        cleanup_stack.enter_context(actions.unhide_action(armature))
        if context.object and context.object.mode != "OBJECT":  # the exporters leave it
            cleanup_stack.callback(bpy.ops.object.mode_set, mode=context.object.mode)
        collection = bpy.data.collections.new("Motion Door Export")
        cleanup_stack.callback(bpy.data.collections.remove, collection)
        context.scene.collection.children.link(collection)
        skinned_meshes = [
            scene_object
            for scene_object in context.scene.objects
            if scene_object.type == "MESH" and scene_object.find_armature() == armature
        ]
        source_objects = {
            armature,
            *skinned_meshes,
            *(
                scene_object
                for scene_object in armature.children_recursive
                if scene_object.type == "MESH" and scene_object.visible_get()
            ),
        }
        proxy_by_original = {
            scene_object: _copy_object(scene_object, cleanup_stack)
            for scene_object in source_objects
        }
        for source_object, proxy in proxy_by_original.items():
            collection.objects.link(proxy)
            proxy.parent = proxy_by_original.get(source_object.parent)
            if proxy.parent:
                proxy.matrix_parent_inverse = source_object.matrix_parent_inverse
            else:
                proxy.matrix_basis = source_object.matrix_world
            for modifier in proxy.modifiers:
                if modifier.type == "ARMATURE":
                    modifier.object = proxy_by_original.get(modifier.object)
        clips = {take.name: actions.copy_rig_action(take, armature) for take in takes}
        for clip in clips.values():
            cleanup_stack.callback(bpy.data.actions.remove, clip)
            bake_parent_transform(clip, armature, proxy_by_original[armature])
        if any(bone.constraints for bone in armature.pose.bones):
            connect_deform_bones(context, proxy_by_original[armature], cleanup_stack)
        _create_nla_tracks(context, proxy_by_original[armature], clips)
        yield collection.name


def _copy_object(source_object: bpy.types.Object, cleanup_stack: ExitStack) -> bpy.types.Object:
    proxy, name = source_object.copy(), source_object.name
    if not source_object.library:
        source_object.name = proxy.name + "."
        cleanup_stack.callback(setattr, source_object, "name", name)
        proxy.name = name
    cleanup_stack.callback(bpy.data.objects.remove, proxy)
    proxy.hide_viewport = False
    if animation_data := proxy.animation_data:
        animation_data.use_tweak_mode = False
        animation_data.action = None
        for track in list(animation_data.nla_tracks):
            if track.is_solo:  # the solo flag would outlive the track
                track.is_solo = False
            animation_data.nla_tracks.remove(track)
    return proxy


def _create_nla_tracks(
    context: bpy.types.Context, armature: bpy.types.Object, clips: dict[str, bpy.types.Action]
) -> None:
    """Put each clip, which is modified, on an NLA track of that name from frame 0."""
    animation_data = armature.animation_data or armature.animation_data_create()
    animation_data.use_nla = True
    frame_count = 0
    for name, clip in clips.items():
        frames = actions.get_action_frames(clip, armature)
        frame_count = max(frame_count, len(frames))
        for fcurve in actions.get_fcurves(clip):
            retime_keyframes(fcurve, 1, -frames[0])
        clip.use_frame_range = False
        track = animation_data.nla_tracks.new()
        strip = track.strips.new(name, 0, clip)
        if actions.HAS_SLOTS:
            strip.action_slot = actions.get_action_slot(clip, armature)
        strip.name = track.name = name
        strip.extrapolation = "NOTHING"
    # FBX stores the current frame as the default pose, which engines use as the rest pose.
    context.scene.frame_set(frame_count + 1)
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix.Diagonal((*bone.scale, 1))
    context.view_layer.update()


def _write_glb(path: Path, collection_name: str, deform_only: bool) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        collection=collection_name,
        use_active_scene=True,  # Blender 4.2 would add the other scenes, empty
        export_format="GLB",
        export_animation_mode="NLA_TRACKS",
        export_force_sampling=True,
        export_optimize_animation_keep_anim_armature=True,
        export_def_bones=deform_only,
    )


def _write_fbx(path: Path, collection_name: str, deform_only: bool) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        collection=collection_name,
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        use_armature_deform_only=deform_only,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=True,
        bake_anim_simplify_factor=0,
    )
