"""Time every feature through each interface, beside networks of MoMask's size in eager PyTorch.

python -m benchmarks.latency [--addon dist/motiondoor-....zip]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click
import requests
import torch

from benchmarks.suite import development
from motiondoor import Generator, MotionDoorError, write_motion
from motiondoor.csv_table import write_table

PROMPTS = (
    "stumble forward",
    "she salutes then marches",
    "dig with a shovel",
    "hop, then wave both arms",
    "sneak backwards",
    "punch twice and duck",
    "sit and yawn",
    "swing a club overhead",
    "jog, then look around",
)
COMMAND = [sys.executable, "-m", "motiondoor"]
Timing = tuple[str, float]


@click.command(help=__doc__)
@click.option(
    "--addon", type=click.Path(exists=True), help="Also time the operators, from this zip."
)
@click.option("--requests", "request_count", default=2000, help="Requests in the memory test.")
def main(addon: str | None, request_count: int) -> None:
    baseline_seconds = _measure_median_time(_build_baseline())
    click.echo(f"baseline networks, 6 s: {baseline_seconds * 1000:.0f} ms")
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        for timings in (
            _time_python_api(),
            _time_command_line(temporary_directory),
            _time_http_api(),
            _time_blender(addon, temporary_directory),
        ):
            for label, seconds in timings:
                speedup_text = f" ({baseline_seconds / seconds:.1f}x the baseline's speed)" * (
                    ", 6 s" in label
                )
                click.echo(f"{label}: {seconds * 1000:.0f} ms{speedup_text}")
    memory_megabytes = list(_measure_memory(request_count))
    click.echo(f"backend MB after each quarter of {request_count} requests: {memory_megabytes}")


def _time_python_api() -> Iterator[Timing]:
    for seconds in (2, 6, 30, 300):
        generator = Generator.load()  # with empty caches
        yield (
            f"Python, {seconds} s",
            _measure_median_time(partial(generator.generate, seconds=seconds), seconds > 60),
        )
    walk_motion, generate_motion = (
        generator.generate("walk", 6),
        partial(generator.generate, seconds=6),
    )
    function_by_feature: dict[str, Callable[[str], object]] = {
        "a loop": partial(generate_motion, loop=True),
        "a path": partial(generate_motion, path=[(0, 0), (0, 3), (2, 4)]),
        "a seat": partial(
            generate_motion, marks=[{"second": 5, "kind": "sit", "point": (1, 0.45, 2)}]
        ),
        "a key pose": partial(generate_motion, poses=[{"second": 3, "pose": walk_motion[:1]}]),
        "one arm again": lambda prompt: generator.regenerate(
            walk_motion, prompt, parts=["left_arm"]
        ),
        "two blocks": lambda prompt: generator.generate(
            blocks=[{"prompt": prompt_text, "seconds": 3} for prompt_text in ("walk", prompt)]
        ),
    }
    for feature, function in function_by_feature.items():
        yield f"Python, {feature}, 6 s", _measure_median_time(function)


def _time_command_line(temporary_directory: Path) -> Iterator[Timing]:
    def run_cli(*arguments: object) -> None:
        subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)

    for seconds in (2, 6, 300):
        generate_motion = partial(
            run_cli, "generate", f"--seconds={seconds}", "-o", temporary_directory / "clip.bvh"
        )
        yield f"CLI from cold for {seconds} s", _measure_median_time(generate_motion, is_slow=True)
    generator, rows = Generator.load(), []
    for case in development.CASES:
        with suppress(MotionDoorError):
            generator.plan(case.prompt)
            rows.append({"prompt": case.prompt, "seconds": 6})
    write_table(temporary_directory / "prompts.csv", ("prompt", "seconds"), (rows * 2)[:200])
    run_batch = partial(
        run_cli, "batch", temporary_directory / "prompts.csv", "-o", temporary_directory / "batch"
    )
    yield "CLI batch of 200 with its start, each, 6 s", _time_call(run_batch) / 200


def _time_http_api() -> Iterator[Timing]:
    for seconds in (2, 6, 300):
        with _start_server() as (post_request, _):
            yield (
                f"HTTP, {seconds} s",
                _measure_median_time(partial(post_request, seconds=seconds), seconds > 60),
            )


def _measure_memory(request_count: int) -> Iterator[int]:
    """Yield the server's RSS in MB after each quarter. Unique prompts fill the caches."""
    with _start_server() as (post_request, process_id):
        for index in range(request_count):
            post_request(f"{PROMPTS[index % len(PROMPTS)]} 0{index}", seconds=1)
            if (index + 1) % max(request_count // 4, 1) == 0:
                status_text = Path(f"/proc/{process_id}/status").read_text()
                yield int(status_text.split("VmRSS:")[1].split()[0]) // 1024


@contextmanager
def _start_server() -> Iterator[tuple[Callable[..., None], int]]:
    command = [*COMMAND, "serve", "--port=0", "--exit-with-stdin"]
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as server,
        requests.Session() as client,
    ):
        assert server.stdout
        url, client.trust_env = server.stdout.readline().strip() + "/generate", False

        def post_request(prompt: str, seconds: float) -> None:
            client.post(url, json={"prompt": prompt, "seconds": seconds}).raise_for_status()

        yield post_request, server.pid


def _time_blender(addon: str | None, temporary_directory: Path) -> Iterator[Timing]:
    """Time the operators in a subprocess, so that no motiondoor module is imported in advance."""
    if not addon:
        return
    write_motion(
        Generator.load().generate("walk, then wave", 200 / 24, fps=24),
        temporary_directory / "200.npz",
    )
    script_command = [sys.executable, str(Path(__file__).with_name("blender_latency.py"))]
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(temporary_directory)}
    for arguments in (["install", addon], [str(temporary_directory / "200.npz"), *PROMPTS]):
        completed_process = subprocess.run(
            [*script_command, *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
    for line in completed_process.stdout.splitlines():
        if line.startswith("TIMED|"):
            _, label, seconds = line.split("|")
            yield label, float(seconds)


def _time_call(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def _measure_median_time(function: Callable[[str], object], is_slow: bool = False) -> float:
    """Return the median seconds per uncached prompt, after one warm-up call on another prompt."""
    function("walk")
    return statistics.median(
        _time_call(partial(function, prompt_text))
        for prompt_text in PROMPTS[: 3 if is_slow else None]
    )


def _build_baseline() -> Callable[[str], None]:
    """Return a function that runs a CLIP-size encoder twice and MoMask's transformer 30 times."""

    def build_encoder(
        layer_count: int, width: int, head_count: int, feed_forward_width: int
    ) -> torch.nn.Module:
        layer = torch.nn.TransformerEncoderLayer(
            width, head_count, feed_forward_width, batch_first=True
        )
        return torch.nn.TransformerEncoder(layer, layer_count).eval()

    network_inputs = [(build_encoder(12, 512, 8, 2048), torch.randn(1, 77, 512))] * 2
    network_inputs += [(build_encoder(8, 384, 6, 1024), torch.randn(1, 31, 384))] * 30

    @torch.no_grad()
    def run_networks(_: str) -> None:
        for network, tokens in network_inputs:
            network(tokens)

    return run_networks


if __name__ == "__main__":
    main()
