# SPDX-License-Identifier: GPL-3.0-or-later
"""Translation of the library's messages from command-line advice to Blender advice."""

import re

_REPLACEMENTS = (
    (r"choose the LLM planner\b", "choose the LLM planner in the add-on's preferences"),
    (r";[^;]*MOTIONDOOR_(BACKBONE|BLENDER)[^;]*\.$", "; reinstall the add-on."),
    (r"MOTIONDOOR_LLM_HEADERS", "the LLM's extra headers"),
)


def translate_message(message: object) -> str:
    """Return the text of an exception or note, naming only settings that exist in Blender."""
    text = str(message)
    for pattern, replacement in _REPLACEMENTS:
        text = re.sub(pattern, replacement, text)
    return text
