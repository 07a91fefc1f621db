# SPDX-License-Identifier: GPL-3.0-or-later
"""An overlay that draws the active rig's sequence blocks in the timeline."""

from typing import Any

import blf
import bpy

from ..scene.armature_reader import get_active_armature

_BLOCK_COLORS = (
    (0.2, 0.42, 0.7, 0.6),
    (0.85, 0.5, 0.15, 0.75),
)  # the second for the selected block
_draw_handler: Any = None


def register_overlay() -> None:
    global _draw_handler
    _draw_handler = bpy.types.SpaceDopeSheetEditor.draw_handler_add(
        _draw_overlay, (), "WINDOW", "POST_PIXEL"
    )


def unregister_overlay() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_draw_handler, "WINDOW")


def _draw_overlay() -> None:
    context = bpy.context  # draw handlers receive no context
    armature = get_active_armature(context)
    if not (armature and armature.motiondoor.blocks):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    settings, view_2d = armature.motiondoor, context.region.view2d
    ui_scale, frame = context.preferences.system.ui_scale, settings.sequence_start
    shader, bottom_y, top_y = gpu.shader.from_builtin("UNIFORM_COLOR"), 4 * ui_scale, 22 * ui_scale
    for block_index, block in enumerate(settings.blocks):
        left_x, right_x = (
            view_2d.view_to_region(edge_frame, 0, clip=False)[0]
            for edge_frame in (frame, frame + block.frames)
        )
        frame += block.frames
        vertices = [(x, y) for x in (left_x, right_x - 2) for y in (bottom_y, top_y)]
        gpu.state.blend_set("ALPHA")
        shader.uniform_float("color", _BLOCK_COLORS[block_index == settings.blocks_index])
        batch_for_shader(shader, "TRI_STRIP", {"pos": vertices}).draw(shader)
        blf.size(0, 11 * ui_scale)
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, left_x + 5 * ui_scale, bottom_y + 5 * ui_scale, 0)
        blf.draw(0, block.prompt[: max(int((right_x - left_x) / (6.5 * ui_scale)) - 1, 0)])
    gpu.state.blend_set("NONE")
