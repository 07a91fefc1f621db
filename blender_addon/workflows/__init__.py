# SPDX-License-Identifier: GPL-3.0-or-later
"""Coroutines that combine backend requests with reading and writing the scene."""
