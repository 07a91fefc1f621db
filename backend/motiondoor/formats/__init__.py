"""Reading and writing motion files. The file extension selects the format."""

from motiondoor.formats.motion_files import check_writable, read_motion, read_motions, write_motion
from motiondoor.formats.registry import READABLE_EXTENSIONS

__all__ = ["READABLE_EXTENSIONS", "check_writable", "read_motion", "read_motions", "write_motion"]
