# SPDX-License-Identifier: GPL-3.0-or-later
"""A script for a subprocess: convert_motion.py INPUT_PATH TAKE_NAME OUTPUT_PATH."""

import sys

import motiondoor

if __name__ == "__main__":
    input_path, take_name, output_path = sys.argv[1:]
    try:
        motiondoor.write_motion(motiondoor.read_motion(input_path, take_name), output_path)
    except motiondoor.MotionDoorError as error:
        sys.exit(str(error))
