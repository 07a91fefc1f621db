"""Motion Door: text to character animation.

>>> motion = Generator.load().generate("a person walks forward", seed=1)
>>> write_motion(motion, "walk.bvh")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from motiondoor.errors import MotionDoorError
    from motiondoor.formats import read_motion, write_motion
    from motiondoor.generator import Generator
    from motiondoor.motion.motion import Motion
    from motiondoor.plan.schema import Plan

__version__ = "0.2.0"
__all__ = ["Generator", "Motion", "MotionDoorError", "Plan", "read_motion", "write_motion"]

_EXPORT_MODULES = {
    "Generator": "generator",
    "Motion": "motion.motion",
    "MotionDoorError": "errors",
    "Plan": "plan.schema",
    "read_motion": "formats",
    "write_motion": "formats",
}


def __getattr__(name: str) -> Any:
    """Import exports lazily, so that Blender starts without loading scipy or ONNX Runtime."""
    if name not in _EXPORT_MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
