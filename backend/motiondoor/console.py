"""Logging and error reporting for both command-line interfaces."""

import logging
import sys
from typing import NoReturn

import click

from motiondoor.errors import MotionDoorError

VERBOSE_VARIABLE = "MOTIONDOOR_VERBOSE"
_LOGGED_PACKAGES = ("motiondoor", "motiondoor_training")
_logger = logging.getLogger(__name__)


def log_message(message: str) -> None:
    """Print `message` to stderr."""
    click.echo(message, err=True)


def run_command(command: click.Command, *, windows_expand_args: bool = True) -> NoReturn:
    """Run `command` and exit. An expected error is printed as one line, without a traceback.

    `windows_expand_args` expands globs, ~ and %VARIABLES% in every argument on Windows.
    """
    for package in _LOGGED_PACKAGES:
        logger = logging.getLogger(package)
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        logger.propagate = False
    _add_verbose_option(command)
    try:
        sys.exit(command.main(standalone_mode=False, windows_expand_args=windows_expand_args) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        log_message(f"Error: {' '.join(error.format_message().split())}")
        sys.exit(error.exit_code)
    except (MotionDoorError, OSError) as error:
        _logger.debug("The command failed.", exc_info=True)
        log_message(f"Error: {error} {getattr(error, 'cli_hint', '')}".rstrip())
        sys.exit(1)
    except click.Abort:
        log_message("Stopped.")
        sys.exit(130)


def _add_verbose_option(command: click.Command) -> None:
    """Add --verbose to `command` and, recursively, to its subcommands."""
    click.option(
        "--verbose",
        is_flag=True,
        envvar=VERBOSE_VARIABLE,
        expose_value=False,
        callback=_set_log_level,
        help="Print debug messages, and the traceback of a failure.",
    )(command)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        _add_verbose_option(subcommand)


def _set_log_level(_context: click.Context, _parameter: click.Parameter, verbose: bool) -> None:
    for package in _LOGGED_PACKAGES if verbose else ():
        logging.getLogger(package).setLevel(logging.DEBUG)
