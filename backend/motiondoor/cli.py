"""The `motiondoor` command. Each subcommand imports what it needs, which keeps start-up fast."""

import functools
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from motiondoor import __version__, console
from motiondoor.atomic_write import write_atomically
from motiondoor.console import log_message
from motiondoor.errors import FormatError, MotionDoorError
from motiondoor.plan.schema import Plan
from motiondoor.request import DEFAULT_FPS, Request, generate_seed

if TYPE_CHECKING:
    from motiondoor.generator import Generator

    GeneratorLoader = Callable[[], Generator]

SECRET_VARIABLE = "MOTIONDOOR_SECRET"
MAX_SHEET_ROWS = 200
STDIN_POLL_INTERVAL_SECONDS = 0.2


class _UserPath(click.Path):
    """Expands ~, which Windows shells pass on literally."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111 (never raises)


_PATH_TYPE = _UserPath(path_type=Path)
_seconds_option = click.option(
    "--seconds", type=float, help="Duration. By default the plan sets it."
)
_fps_option = click.option(
    "--fps", type=float, default=DEFAULT_FPS, show_default=True, help="Frame rate."
)


def _load_generator(
    model: Path | None, backbone: Path | None, llm_model: str | None, llm_url: str | None
) -> "Generator":
    from motiondoor.generator import Generator

    if not llm_model:
        return Generator.load(model, backbone)
    from motiondoor.plan.llm import LlmPlanner

    return Generator.load(model, backbone, LlmPlanner(llm_model, llm_url))


def _add_generator_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the model and planner options, and pass `command` a loader instead of their values."""

    @click.option("--model", type=_PATH_TYPE, help="A model directory, instead of the default.")
    @click.option(
        "--backbone",
        type=_PATH_TYPE,
        help="A directory with the text backbone, instead of a download.",
    )
    @click.option(
        "--planner", type=click.Choice(["builtin", "llm"]), default="builtin", show_default=True
    )
    @click.option(
        "--llm-url",
        envvar="MOTIONDOOR_LLM_URL",
        help="With --planner llm: an OpenAI-compatible endpoint.",
    )
    @click.option("--llm-model", help="With --planner llm: the model's name at the endpoint.")
    @functools.wraps(command)
    def run_with_generator(
        model: Path | None,
        backbone: Path | None,
        planner: str,
        llm_url: str | None,
        llm_model: str | None,
        **options: object,
    ) -> object:
        if (planner == "llm") != bool(llm_model):
            raise click.UsageError(
                "Use --planner llm together with --llm-model, and --llm-url unless it is OpenAI."
            )

        return command(
            functools.partial(_load_generator, model, backbone, llm_model, llm_url), **options
        )

    return run_with_generator


@click.group()
@click.version_option(__version__)
def cli() -> None:
    """Text to character animation."""


@cli.command("generate")
@click.argument("prompt", default="")
@click.option(
    "-o", "--output", type=_PATH_TYPE, required=True, help="A .bvh, .npz, .glb or .gif file."
)
@_seconds_option
@click.option(
    "--seed", type=int, help="The same seed gives the same motion. By default it is random."
)
@_fps_option
@click.option(
    "--plan", "plan_file", type=_PATH_TYPE, help="A JSON plan to use instead of the planner's."
)
@click.option("--loop", is_flag=True, help="Make the first frame follow the last.")
@click.option("--in-place", is_flag=True, help="Remove the horizontal root translation.")
@click.option("--from-idle", is_flag=True, help="Start and end on the model's idle pose.")
@click.option("--speed", type=float, help="Root speed in m/s.")
@click.option("--direction", type=float, help="Direction of travel, in degrees to the left.")
@_add_generator_options
def generate_motion(
    load_generator: "GeneratorLoader",
    output: Path,
    plan_file: Path | None,
    seed: int | None,
    **fields: object,
) -> None:
    """Write the motion that PROMPT describes."""
    plan_fields = Plan.load(plan_file).to_dict() if plan_file else None
    seed = generate_seed() if seed is None else seed
    request = Request.from_fields(fields | {"plan": plan_fields, "seed": seed})
    from motiondoor.formats import check_writable, write_motion

    check_writable(output)
    motion, plan = load_generator().run_request(request)
    write_motion(motion, output)
    for message in [] if plan_file else plan.notes:
        log_message(message)
    log_message(f"Wrote {output}: {motion.seconds:.1f} s, seed {seed}.")


@cli.command("batch")
@click.argument("prompts", type=_PATH_TYPE)
@click.option("-o", "--output", type=_PATH_TYPE, required=True, help="The output directory.")
@click.option(
    "--format", "extension", type=click.Choice(["npz", "bvh", "glb", "gif"]), default="npz"
)
@_fps_option
@_add_generator_options
def generate_batch(
    load_generator: "GeneratorLoader", prompts: Path, output: Path, extension: str, fps: float
) -> int:
    """Write a clip for each row of a CSV: prompt, and optionally name, seconds or frames, fps,
    seed, loop, in_place, from_idle, speed and direction. Run it again to resume.
    """
    from tqdm import tqdm

    from motiondoor.batch import read_batch, run_batch

    Request.from_fields({"prompt": "any", "fps": fps})
    rows, clip_count = read_batch(prompts), 0
    entries = run_batch(load_generator, rows, output, extension, fps, prompts.name)
    for entry in tqdm(entries, total=len(rows), disable=None):
        clip_count += bool(entry.file)
        if entry.notes:
            status = "" if entry.file else " skipped"
            tqdm.write(f"Line {entry.line}{status}: {entry.notes}", sys.stderr)
    log_message(f"Wrote {clip_count} of {len(rows)} clips to {output}.")
    return int(clip_count < len(rows))


@cli.command("plan")
@click.argument("prompt")
@_seconds_option
@_add_generator_options
def print_plan(load_generator: "GeneratorLoader", prompt: str, seconds: float | None) -> None:
    """Print the plan for PROMPT as JSON."""
    Request.from_fields({"prompt": prompt, "seconds": seconds})
    plan = load_generator().plan(prompt, seconds)
    click.echo(plan.to_json())
    for message in plan.notes:
        log_message(message)


@cli.command("describe")
@click.argument("motion_file", type=_PATH_TYPE)
@click.option("--take", help="An animation's name, in a file that holds several.")
@click.option(
    "--fine", is_flag=True, help="Print the fine-grained descriptions instead, in 10 bins."
)
def describe_file(motion_file: Path, take: str | None, fine: bool) -> None:
    """Print the plan of a recorded motion as JSON."""
    from motiondoor.describe import fine_grained, summarizer
    from motiondoor.formats import read_motion

    motion = read_motion(motion_file, take)
    if fine:
        description_bins = fine_grained.convert_to_fine_grained(motion)
        click.echo(
            json.dumps(
                {
                    index: list(map(str, descriptors))
                    for index, descriptors in enumerate(description_bins)
                },
                indent=2,
            )
        )
    else:
        click.echo(summarizer.describe_motion(motion).to_json())


@cli.command("sheet")
@click.argument("prompts", nargs=-1, required=True)
@click.option("-o", "--output", type=_PATH_TYPE, required=True, help="A .png file.")
@_seconds_option
@click.option(
    "--seeds",
    "seed_count",
    type=click.IntRange(1, 10),
    default=1,
    show_default=True,
    help="Rows per prompt.",
)
@_add_generator_options
def write_contact_sheet(
    load_generator: "GeneratorLoader",
    prompts: tuple[str, ...],
    output: Path,
    seconds: float | None,
    seed_count: int,
) -> None:
    """Draw a contact sheet: a row of frames for each of PROMPTS, with seeds from 0."""
    from motiondoor.preview import draw_contact_sheet

    if output.suffix.lower() != ".png":
        raise FormatError(f"Cannot write {output}: the file extension must be .png.")
    if (row_count := len(prompts) * seed_count) > MAX_SHEET_ROWS:
        raise FormatError(f"A contact sheet has at most {MAX_SHEET_ROWS} rows, got {row_count}.")
    generator = load_generator()
    rows = [
        (f"{prompt}, seed {seed}", generator.generate(prompt, seconds, seed))
        for prompt in prompts
        for seed in range(seed_count)
    ]
    with write_atomically(output) as path:
        draw_contact_sheet(rows).save(path)


@cli.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="0 selects an unused port.",
)
@click.option(
    "--exit-with-stdin",
    is_flag=True,
    help="Exit when stdin closes, as it does when the parent exits.",
)
@_add_generator_options
def serve_http(load_generator: "GeneratorLoader", port: int, exit_with_stdin: bool) -> None:
    """Serve the HTTP interface on the loopback interface, and print its URL."""
    import waitress

    from motiondoor.server import HOST, create_app

    try:
        app = create_app(load_generator(), os.environ.get(SECRET_VARIABLE, ""))
    except MotionDoorError as error:
        if exit_with_stdin:  # the parent process, such as Blender, displays the message
            error.cli_hint = ""
        raise
    try:
        # waitress would bind with SO_REUSEADDR, which on Windows lets two servers share a port.
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise MotionDoorError(f"Cannot listen on port {port}: {error.strerror}.") from error
    server = waitress.create_server(app, sockets=[listener], threads=8)
    if exit_with_stdin:
        threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    click.echo(f"http://{HOST}:{server.effective_port}")
    server.run()


def _exit_when_stdin_closes() -> None:
    while _read_stdin():
        pass
    os._exit(0)


def _read_stdin() -> bytes:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        # A blocking read on a pipe deadlocks any thread that loads an OpenBLAS DLL meanwhile.
        with suppress(OSError):  # stdin is closed or is not a pipe
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                time.sleep(STDIN_POLL_INTERVAL_SECONDS)
    return os.read(0, 4096)


def main() -> None:
    console.run_command(cli, windows_expand_args=False)  # prompts must arrive unchanged
