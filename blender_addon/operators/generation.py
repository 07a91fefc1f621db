# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators that generate motion.

Each starts the backend before importing its workflow, so that the backend loads while Blender
imports scipy.
"""

import random
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ..backend_client import await_response, start_backend
from ..options import GenerationOptions
from ..preferences import PATH_OPTIONS
from ..properties import build_generation_properties
from ..scene.armature_reader import (
    get_active_rig_handle,
)
from ..tasks import Coroutine
from .base import ModalOperator


class Generate(ModalOperator, Operator):
    """Animate the selected rig from the prompt, as a new take that starts at the current frame"""

    bl_idname, bl_label = "motiondoor.generate", "Generate Motion"
    __annotations__ = build_generation_properties(for_operator=True)

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        start_backend(context)
        from ..workflows.generation import generate_takes

        options, frame = GenerationOptions.from_properties(self), context.scene.frame_current
        return (yield from generate_takes(context, options, frame, take_count=self.variations))


class GenerateFromPlan(ModalOperator, Operator):
    """Make the take again, with the same seed, from the plan as you have edited it"""

    bl_idname, bl_label = "motiondoor.generate_from_plan", "Generate from Plan"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        start_backend(context)
        from ..workflows.generation import generate_from_plan

        return (yield from generate_from_plan(context))


class GenerateSequence(ModalOperator, Operator):
    """Make one take of all the blocks, each carrying on from the one before"""

    bl_idname, bl_label = "motiondoor.generate_sequence", "Generate Sequence"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        start_backend(context)
        from ..workflows.generation import generate_sequence

        return (yield from generate_sequence(context))


class RegenerateBlock(ModalOperator, Operator):
    """Make a variation of the selected block. The rest of the take stays as it is"""

    bl_idname, bl_label = "motiondoor.regenerate_block", "Regenerate Block"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        start_backend(context)
        from ..workflows.regeneration import regenerate_block

        return (yield from regenerate_block(context))


class Regenerate(ModalOperator, Operator):
    """Make the chosen parts and frames anew, with the next seed, in a copy of the action"""

    bl_idname, bl_label = "motiondoor.regenerate", "Regenerate"

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        settings = get_active_rig_handle(context).armature.motiondoor
        start_backend(context)
        from ..workflows.regeneration import regenerate_take

        frames = (
            None if settings.redo_all_frames else range(settings.redo_start, settings.redo_end + 1)
        )
        parts = sorted(settings.redo_parts)
        return (yield from regenerate_take(context, settings.redo_prompt, parts, frames))


class TestSetup(ModalOperator, Operator):
    """Generate a short motion with this planner and model, without touching the scene"""

    bl_idname, bl_label = "motiondoor.test_setup", "Test"
    bl_options = {"INTERNAL"}

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        # A random duration prevents a plan cache hit, so the planner is always called.
        response = yield from await_response(
            context, {"prompt": "wave", "seconds": round(2 + random.random(), 5)}
        )
        self.report({"INFO"}, f"The planner and the model ({response.model}) work.")
        return []


class ApplyFile(ModalOperator, Operator):
    """Put a motion file on the selected rig, from the current frame"""

    bl_idname, bl_label = "motiondoor.apply_file", "Apply Motion File"

    filepath: StringProperty(
        name="File",
        description="A BVH, glTF, FBX or .npz file",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
    )
    take: StringProperty(
        name="Take",
        description="An animation's name, in a file that holds several",
        options={"SKIP_SAVE"},
    )
    filter_glob: StringProperty(default="*.bvh;*.npz;*.glb;*.gltf;*.fbx", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        if self.options.is_invoke and not self.options.is_repeat and not bpy.app.background:
            return self.start_modal(context)
        return ModalOperator.execute(self, context)

    def create_coroutine(self, context: Context) -> Coroutine[list[str]]:
        from ..workflows.take_editing import apply_motion_file

        yield from apply_motion_file(context, Path(bpy.path.abspath(self.filepath)), self.take)
        return []


CLASSES = (
    Generate,
    GenerateFromPlan,
    GenerateSequence,
    RegenerateBlock,
    Regenerate,
    TestSetup,
    ApplyFile,
)
