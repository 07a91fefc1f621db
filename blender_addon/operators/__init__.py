# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators. `execute` blocks until completion, and `invoke` polls modally."""

from . import bone_map, generation, list_items, takes

CLASSES = (*generation.CLASSES, *takes.CLASSES, *list_items.CLASSES, *bone_map.CLASSES)
