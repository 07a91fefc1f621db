"""The version check that every stored format shares."""

from motiondoor.errors import FormatError, MotionDoorError


def check_format_version(
    version: object,
    max_version: int,
    description: str,
    *,
    min_version: int = 1,
    error_type: type[MotionDoorError] = FormatError,
) -> None:
    """Raise `error_type` unless `version` is an integer from `min_version` to `max_version`.

    `description` is the subject of the error message, such as "The bone map".
    """
    supported_versions = (
        f"{min_version} to {max_version}" if min_version < max_version else max_version
    )
    if not isinstance(version, int):
        raise error_type(
            f'{description} needs an integer "version" (supported: {supported_versions}), got '
            f"{version!r}."
        )
    if version > max_version:
        raise error_type(
            f"{description} has format version {version} (supported: {supported_versions}), "
            "which needs a newer Motion Door."
        )
    if version < min_version:
        raise error_type(
            f"{description} has the unsupported format version {version} (supported: "
            f"{supported_versions})."
        )
