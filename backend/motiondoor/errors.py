"""The exceptions for invalid input and unavailable resources."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it is slow to import, and Blender loads this module when it starts
    from pydantic import ValidationError


class MotionDoorError(Exception):
    """The message is one sentence for the user. It names no command-line flag."""

    cli_hint = ""  # a sentence that only the command line appends to the message


class FormatError(MotionDoorError):
    """A file is missing, corrupt or in an unsupported format."""


class FileLockedError(FormatError):
    """The operating system denied replacing a file, as Windows does while it is open."""


class RigError(MotionDoorError):
    """A skeleton cannot be treated as a humanoid."""


class PlanError(MotionDoorError):
    """A prompt, a plan or a setting cannot be turned into motion."""


class RequestError(PlanError):
    """A request has an invalid field, or fields that conflict."""


class LlmServiceError(PlanError):
    """An LLM endpoint is misconfigured or unreachable, or returned an error response."""


class LlmAuthenticationError(LlmServiceError):
    """An LLM endpoint's API key is missing or was rejected."""

    cli_hint = "Set the key in MOTIONDOOR_LLM_KEY."


class LlmTimeoutError(LlmServiceError):
    """An LLM endpoint did not respond within the timeout."""


class ReplyError(PlanError):
    """An LLM's response contains no valid plan."""


class ModelError(MotionDoorError):
    """A model directory or its text backbone cannot be used."""


class JobCancelledError(MotionDoorError):
    """The caller cancelled the operation."""


class QueueFullError(MotionDoorError):
    """The server holds its maximum number of jobs."""


def format_validation_error(error: "ValidationError") -> str:
    """Format the first error as a clause, such as "seconds: input should be a number"."""
    first_error = error.errors()[0]
    location = ".".join(str(key) for key in first_error["loc"])
    message = first_error["msg"].removeprefix("Value error, ").rstrip(".")
    message = message[:1].lower() + message[1:]
    return f"{location}: {message}" if location else message
