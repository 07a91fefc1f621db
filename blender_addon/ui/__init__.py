# SPDX-License-Identifier: GPL-3.0-or-later
"""The sidebar's panels and lists, and the timeline overlay."""

from . import lists, panels, timeline

__all__ = ["CLASSES", "timeline"]
CLASSES = (*lists.CLASSES, *panels.CLASSES)
