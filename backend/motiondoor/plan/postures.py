"""What the rest of the body does meanwhile, and how it gets from one posture to another."""

from dataclasses import replace

from motiondoor.plan.library import ARM_PARTS, LEG_PARTS, Posture
from motiondoor.plan.schema import Period

# (spine, legs, height): held, and then as the body moves into it.
_POSTURES: dict[Posture, tuple[tuple[str, str, str], tuple[str, str, str]]] = {
    "standing": (
        ("upright", "stands planted", "at standing height"),
        ("straightens up", "straightens to stand", "rises, comes up to standing height"),
    ),
    "crouched": (
        ("", "in a deep squat", "at seat height"),
        ("", "sinks into a deep squat", "comes to seat height"),
    ),
    "seated": (
        ("upright", "seated on a chair", "at seat height"),
        ("", "bends to sit on a chair", "comes to seat height"),
    ),
    "kneeling": (
        ("upright", "knee on the floor", "at seat height"),
        ("", "knee goes down to the floor", "comes to seat height"),
    ),
    "all_fours": (
        ("level above the floor", "knee on the floor", "at seat height"),
        ("goes down on all fours", "knee goes down to the floor", "comes to seat height"),
    ),
    "on_floor": (
        ("upright", "on the floor with the knee drawn up", "at floor level"),
        ("", "knee draws up on the floor", "goes down to the floor"),
    ),
    "on_back": (
        ("lying on the back", "stretched along the floor", "at floor level"),
        ("lies down on the back", "stretches along the floor", "goes down to the floor"),
    ),
    "on_front": (
        ("lying face down", "stretched along the floor", "at floor level"),
        ("lies down on the front", "stretches along the floor", "goes down to the floor"),
    ),
}
_ON_THE_FLOOR = ("on_floor", "on_back", "on_front")
_ARMS_WITH_GAIT = {
    "stands planted": "arm hangs at the side",
    "steps in a walk cycle": "arm hangs at the side, swings naturally",
    "strides in a run cycle": "pumps with the stride",
}


def _phrases(spine: str, legs: str, trajectory: str) -> dict[str, str]:
    phrases = {"spine": spine, **dict.fromkeys(LEG_PARTS, legs), "trajectory": trajectory}
    return {part: text for part, text in phrases.items() if text}


def transition(start: Posture, end: Posture) -> Period:
    seconds = 2.8 if (start in _ON_THE_FLOOR) != (end in _ON_THE_FLOOR) else 1.6
    return Period(_phrases(*_POSTURES[end][1]), seconds)


def at_rest(period: Period, posture: Posture, whole_body: bool, still_arms: bool = False) -> Period:
    """Fill in the parts that a period leaves out, where it is plain what they should do.

    A gesture is made from a steady posture. When the legs act, the rest is mostly theirs to lead.
    """
    said = period.phrases
    spine, legs, height = _POSTURES[posture][0]
    filled: dict[str, str] = {}
    if not whole_body:
        filled = _phrases(spine, legs, f"stays in place, {height}")
    elif "trajectory" not in said:
        filled["trajectory"] = "stays in place"
    gaits = {(said | filled).get(part, "").split(",")[0] for part in LEG_PARTS}
    arms = _ARMS_WITH_GAIT.get(gaits.pop()) if len(gaits) == 1 else None
    low = any(word in said.get("trajectory", "") for word in ("low,", ", low", "seat", "floor"))
    if still_arms:
        arms = "arm hangs at the side, arm still"
    if not still_arms and (said | filled).get(LEG_PARTS[0]) == "seated on a chair":
        arms, low = "hand on the knee", False
    if arms and not low and not any(word in said.get("spine", "") for word in ("bent", "bends")):
        filled |= dict.fromkeys(ARM_PARTS, arms)
        filled.setdefault("spine", "upright")
    return replace(period, phrases=filled | said)
