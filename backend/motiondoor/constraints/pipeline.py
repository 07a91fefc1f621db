"""The steps that turn a plan into one clip, in order.

No step modifies its arguments, and only `sample_features` advances the sampler's random state.
"""

from motiondoor.constraints.conditioning import build_conditioning, observe_key_poses
from motiondoor.constraints.corrections import apply_constraints, compute_posed_features
from motiondoor.constraints.hand_animation import animate_hands
from motiondoor.constraints.loops import generate_loop
from motiondoor.constraints.root_planning import plan_root_trajectory
from motiondoor.constraints.timing import ClipTiming, resolve_timing
from motiondoor.inference.best_of_n import sample_features
from motiondoor.inference.finger_model import FingerModel
from motiondoor.inference.sampler import Sampler
from motiondoor.motion.motion import Motion
from motiondoor.plan.schema import Plan
from motiondoor.request import Request


def run_pipeline(
    sampler: Sampler,
    finger_model: FingerModel,
    request: Request,
    plan: Plan,
    idle_pose: Motion | None = None,
) -> tuple[Motion, Plan]:
    """Return the motion for a request without blocks, and `plan` with its resolved durations.

    If `idle_pose` is given, the motion starts and ends on it.
    """
    timing = resolve_timing(sampler.model, request, plan, idle_pose)
    if request.loop:
        body_motion = generate_loop(sampler, timing)
    else:
        body_motion = generate_constrained_motion(sampler, timing)
    motion = animate_hands(finger_model, body_motion, timing.plan, timing.request, timing.context)
    return motion, timing.reported_plan


def generate_constrained_motion(sampler: Sampler, timing: ClipTiming) -> Motion:
    """Return a body motion that satisfies the path, marks, key poses and context of `timing`."""
    root_plan = plan_root_trajectory(timing)
    conditioning = build_conditioning(sampler.model, timing, root_plan)
    features = sample_features(sampler, conditioning)
    if timing.request.poses:  # a second pass inpaints between the exact key poses
        posed_features = compute_posed_features(features, timing, root_plan)
        conditioning = observe_key_poses(sampler.model, conditioning, posed_features, timing)
        features = sample_features(sampler, conditioning)
    return apply_constraints(features, timing, root_plan)
