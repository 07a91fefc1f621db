"""Size limits for the motion files that are read."""

from motiondoor.errors import FormatError

MAX_FILE_BYTES = 1 << 30
MAX_COORDINATE = 1e9
MAX_JOINTS = 2000
MAX_JOINT_FRAMES = 30_000_000  # an hour of 65 joints at 120 fps
MAX_SECONDS = 4 * 3600
FPS_RANGE = (1.0, 1000.0)


def check_byte_count(byte_count: int, description: str) -> None:
    """Raise FormatError, naming `description`, if `byte_count` exceeds `MAX_FILE_BYTES`."""
    if byte_count > MAX_FILE_BYTES:
        raise FormatError(f"{description} must be at most 1 GB, got {byte_count} bytes")


def check_size(frame_count: float, joint_count: int, fps: float) -> None:
    """Raise FormatError if a take's frame rate, joint count or length is outside the limits."""
    if not FPS_RANGE[0] <= fps <= FPS_RANGE[1]:
        raise FormatError(
            f"the frame rate must be from {FPS_RANGE[0]:g} to {FPS_RANGE[1]:g} fps, got {fps:g}"
        )
    if frame_count < 1:
        raise FormatError("it has no frames")
    if joint_count > MAX_JOINTS:
        raise FormatError(f"it has more than {MAX_JOINTS} joints")
    if not (frame_count * joint_count <= MAX_JOINT_FRAMES and frame_count / fps <= MAX_SECONDS):
        raise FormatError(
            f"a take of {frame_count:.0f} frames and {joint_count} joints is too long; the limits "
            f"are {MAX_JOINT_FRAMES} joint frames and {MAX_SECONDS} s"
        )
