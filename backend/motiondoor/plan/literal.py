"""An action for a clause that says what a body part does, when the library has no name for it."""

import numpy as np

from motiondoor.inference.model import Model
from motiondoor.plan.attribute_vocabulary import MODIFIERS, Kind, load_vocabulary
from motiondoor.plan.library import Action
from motiondoor.plan.phrase_text import mirror_text
from motiondoor.plan.words import Word, stem

SURE = 0.85
_PART_WORDS: dict[Kind, str] = {
    "arm": "hand arm elbow shoulder fist palm wrist forearm ear",
    "leg": "leg foot knee ankle heel thigh toe",
    "spine": "head torso chest neck spine waist hip",
}
_KINDS = {stem(word): kind for kind, words in _PART_WORDS.items() for word in words.split()}


def literal_action(words: list[Word], model: Model) -> Action | None:
    """The model's own text encoder reads the clause as one part's phrase."""
    part = next((word for word in words if word.stem in _KINDS), None)
    if part is None or len(words) < 2 or not model.settings.anchored:
        return None
    kind, text = _KINDS[part.stem], " ".join(word.text for word in words)
    facts = load_vocabulary(kind).attributes
    sure = model.embed_text(kind, mirror_text(text) if part.side == "right" else text) > SURE
    found = [
        facts[number] for number in np.flatnonzero(sure[: len(facts)]) if number >= len(MODIFIERS)
    ]
    if not found:
        return None
    one_sided = kind != "spine" and not part.plural
    key = f"{part.side or 'right'}_{kind}" if one_sided else kind if kind == "spine" else f"{kind}s"
    reach = ", ".join((fact.onset_paraphrases or fact.paraphrases)[0] for fact in found)
    hold = ", ".join(fact.paraphrases[0] for fact in found)
    posed = any(fact.onset_paraphrases for fact in found)
    return Action.model_validate(
        {
            "names": [f"{key.replace('_', ' ')}: {hold}"],
            "kind": "hold" if posed else "once",
            "side": (part.side or "right") if one_sided else None,
            "before": [{"seconds": 1.0, key: reach}] if posed else [],
            "periods": [{"seconds": 2.0, key: hold}],
        }
    )
