"""Time the add-on's operators for `benchmarks.latency`.

Arguments: `install ZIP`, or `MOTION_FILE PROMPT...`.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import bpy

ADDON_PACKAGE = "bl_ext.user_default.motiondoor"
MIXAMO_PATH = Path(__file__).parents[2] / "shared/data/rigs/mixamo_xbot.fbx"


def report_timing(label: str, *functions: Callable[[], object]) -> None:
    """Print `label` and the median duration of `functions`, in seconds."""
    durations = []
    for function in functions:
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    print(f"TIMED|{label}|{statistics.median(durations)}", flush=True)


def benchmark_rig(name: str, motion_file: str, prompts: list[str]) -> None:
    """Time each operator on the active rig."""
    ops, settings = bpy.ops.motiondoor, bpy.context.object.motiondoor
    bpy.context.scene.render.fps = 24
    report_timing(
        f"{name}, a file of 200 frames to keys",
        *[partial(ops.apply_file, filepath=motion_file)] * 7,
    )
    bpy.context.scene.render.fps = 30
    for seconds in (2, 300, 6):
        selected_prompts = prompts[:1] if seconds > 60 else prompts
        report_timing(
            f"{name}, click to keys, {seconds} s",
            *(partial(ops.generate, prompt=prompt, seconds=seconds) for prompt in selected_prompts),
        )
    settings.redo_prompt = "wave"
    for operator_name in ("generate_from_plan", "regenerate", "mirror_take", "mark_footsteps"):
        report_timing(f"{name}, {operator_name} of 6 s", *[getattr(ops, operator_name)] * 3)
    print(f"TIMED|{name}, longest stall while regenerating|{measure_longest_stall()}", flush=True)


def measure_longest_stall() -> float:
    """Return the longest timer step in seconds, excluding the last, which writes the keyframes."""
    coroutine = import_module(f"{ADDON_PACKAGE}.workflows.regeneration").regenerate_take(
        bpy.context, "wave", ["left_arm"], None
    )
    task, step_durations = import_module(f"{ADDON_PACKAGE}.tasks").Task(coroutine), list[float]()
    while True:
        start_time = time.perf_counter()
        if task.advance_coroutine():
            return max(step_durations)
        step_durations.append(time.perf_counter() - start_time)
        time.sleep(0.01)


def main(motion_file: str, prompts: list[str]) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    report_timing(
        "enabling the add-on", partial(bpy.ops.preferences.addon_enable, module=ADDON_PACKAGE)
    )
    report_timing(
        "first click, with the backend cold", partial(bpy.ops.motiondoor.generate, prompt="walk")
    )
    if MIXAMO_PATH.exists():
        bpy.ops.import_scene.fbx(filepath=str(MIXAMO_PATH))
        bpy.context.view_layer.objects.active = bpy.data.objects["Armature"]
    benchmark_rig("Mixamo" if MIXAMO_PATH.exists() else "mannequin", motion_file, prompts)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    benchmark_rig("Rigify", motion_file, prompts)


if __name__ == "__main__":
    if sys.argv[1] == "install":
        bpy.ops.extensions.package_install_files(
            filepath=sys.argv[2], repo="user_default", enable_on_install=True
        )
    else:
        main(sys.argv[1], sys.argv[2:])
    os._exit(0)
