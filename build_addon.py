"""Build the Blender extension: dist/motiondoor-VERSION-PLATFORM-pyXY.zip.

Run it where Motion Door is installed. The zip holds the add-on, the library with the shipped
model, the text backbone, and unmodified wheels of everything that Blender does not provide.
Those wheels are pinned by hash in blender_addon/locks.
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

import click

from motiondoor import __version__, console
from motiondoor.atomic_write import write_atomically
from motiondoor.errors import MotionDoorError
from motiondoor.inference import model_config, text_backbone

ROOT = Path(__file__).parent
LOCK_DIRECTORY = ROOT / "blender_addon/locks"
LOCK_COMMAND = "uv run build_addon.py --lock"
# The oldest numpy in a Blender on each Python version. The wheels must work with it.
NUMPY_VERSIONS = {"3.11": "1.24.3", "3.13": "2.2.4"}
# The hub's client and previews serve the command line only.
EXCLUDED_PACKAGES = ("huggingface-hub", "pillow")
MACOS_VERSION = "14.0"  # the oldest that current onnxruntime and scipy wheels support


@dataclass(frozen=True)
class Platform:
    triple: str  # uv's --python-platform
    wheel_tags: tuple[str, ...]  # pip's --platform
    python_versions: tuple[str, ...] = tuple(NUMPY_VERSIONS)
    numpy_version: str | None = None  # overrides NUMPY_VERSIONS


def list_manylinux_tags(architecture: str) -> tuple[str, ...]:
    """Return the platform tags up to glibc 2.28, which is Blender's minimum."""
    versions = [*(f"_2_{minor_version}" for minor_version in range(28, 16, -1)), "2014"]
    return tuple(f"manylinux{version}_{architecture}" for version in versions)


# Keyed by Blender's platform name.
PLATFORMS = {
    "linux-x64": Platform("x86_64-manylinux_2_28", list_manylinux_tags("x86_64")),
    "linux-arm64": Platform("aarch64-manylinux_2_28", list_manylinux_tags("aarch64")),
    "windows-x64": Platform("x86_64-pc-windows-msvc", ("win_amd64",)),
    # numpy has wheels for Windows on Arm from 2.3, and no scipy wheel for it supports numpy 1.24.
    "windows-arm64": Platform("aarch64-pc-windows-msvc", ("win_arm64",), ("3.13",), "2.3.0"),
    "macos-arm64": Platform("aarch64-apple-darwin", ("macosx_14_0_arm64",)),
    # Blender 4.5 is the last release for Intel Macs.
    "macos-x64": Platform("x86_64-apple-darwin", ("macosx_14_0_x86_64",), ("3.11",)),
}


@dataclass(frozen=True)
class Target:
    platform: str
    python_version: str

    @property
    def name(self) -> str:
        return f"{self.platform}-py{self.python_version.replace('.', '')}"

    @property
    def lock_path(self) -> Path:
        return LOCK_DIRECTORY / f"{self.name}.txt"


TARGETS = [
    Target(name, version) for name, spec in PLATFORMS.items() for version in spec.python_versions
]


@click.command(help=__doc__)
@click.option("--all", "build_all", is_flag=True, help="For every platform and Python version.")
@click.option(
    "--python",
    "python_version",
    type=click.Choice(list(NUMPY_VERSIONS)),
    help="Blender's Python version. By default the running one if Blender embeds it, else each.",
)
@click.option(
    "--lock", is_flag=True, help="Build nothing; upgrade uv.lock and the zips' lock files."
)
@click.option("-o", "--output", type=click.Path(path_type=Path), default=ROOT / "dist")
def main(build_all: bool, python_version: str | None, lock: bool, output: Path) -> None:
    if lock:
        upgrade_lock_files()
        return
    targets = TARGETS if build_all else select_host_targets(python_version)
    for target in targets:
        check_lock_file(target)
    expected_hash = model_config.read_settings(ROOT / "backend/motiondoor/model").backbone_hash
    text_backbone.TextBackbone(expected_hash=expected_hash)
    with tempfile.TemporaryDirectory() as temporary_directory:
        library_wheel = build_library_wheel(ROOT / "backend", Path(temporary_directory, "library"))
        for target in targets:
            wheels = [
                library_wheel,
                *download_wheels(target, Path(temporary_directory, target.name)),
            ]
            zip_path = output / f"motiondoor-{__version__}-{target.name}.zip"
            with write_atomically(zip_path) as path:
                write_zip(path, target.platform, wheels)
            click.echo(zip_path)


def get_host_platform() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def select_host_targets(python_version: str | None) -> list[Target]:
    """Return the host's targets for `python_version`, by default the running one if supported."""
    host_platform, running_version = (
        get_host_platform(),
        f"{sys.version_info.major}.{sys.version_info.minor}",
    )
    version = python_version or (running_version if running_version in NUMPY_VERSIONS else None)
    targets = [
        target
        for target in TARGETS
        if target.platform == host_platform and version in (None, target.python_version)
    ]
    if not targets:
        raise MotionDoorError(
            f"There is no build for {host_platform}{f' with Python {version}' if version else ''}; "
            f"the targets are {', '.join(target.name for target in TARGETS)}."
        )
    return targets


def run_command(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Run `command` in the repository root, and return its standard output."""
    completed_process = subprocess.run(
        command, cwd=ROOT, env=os.environ | (env or {}), capture_output=True, encoding="utf-8"
    )
    if completed_process.returncode:
        command_summary = " ".join([Path(command[0]).name, *map(str, command[1:4])])
        raise MotionDoorError(
            f"{command_summary} failed: {completed_process.stderr.strip()[-800:]}"
        )
    return completed_process.stdout


def read_requirements(target: Target) -> list[str]:
    """Return the requirements from which the lock file of `target` is resolved."""
    project_table = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    dependencies = [
        line for line in project_table["dependencies"] if not line.startswith(EXCLUDED_PACKAGES)
    ]
    numpy_override = PLATFORMS[target.platform].numpy_version
    return [*dependencies, f"numpy=={numpy_override or NUMPY_VERSIONS[target.python_version]}"]


def format_lock_header(target: Target) -> str:
    digest = hashlib.sha256("\n".join(read_requirements(target)).encode()).hexdigest()
    return f"# Generated by `{LOCK_COMMAND}` from requirements {digest[:16]}.\n"


def check_lock_file(target: Target) -> None:
    """Raise MotionDoorError if the lock file of `target` is missing or outdated."""
    path = target.lock_path
    if not (path.is_file() and path.read_text("utf-8").startswith(format_lock_header(target))):
        raise MotionDoorError(
            f"{path} does not match the dependencies in pyproject.toml; run `{LOCK_COMMAND}`."
        )


def upgrade_lock_files() -> None:
    uv_executable = os.environ.get("UV") or shutil.which("uv")  # `uv run` sets UV to its own path
    if not uv_executable:
        raise MotionDoorError(f"--lock needs uv; install it, and run `{LOCK_COMMAND}`.")
    run_command(uv_executable, "lock", "--upgrade")
    click.echo(ROOT / "uv.lock")
    for target in TARGETS:
        content = format_lock_header(target) + "".join(resolve_wheels(uv_executable, target))
        with write_atomically(target.lock_path) as path:
            path.write_text(content, "utf-8", newline="\n")
        click.echo(target.lock_path)


def resolve_wheels(uv_executable: str, target: Target) -> list[str]:
    """Return a requirements line for each package except numpy, with wheel hashes for `target`.

    uv evaluates environment markers for the target, whereas pip evaluates them for the host.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        requirements_path, excludes_path = (
            Path(temporary_directory, "requirements.in"),
            Path(temporary_directory, "excludes.txt"),
        )
        requirements_path.write_text("\n".join(read_requirements(target)), "utf-8")
        excludes_path.write_text("\n".join(EXCLUDED_PACKAGES), "utf-8")
        pylock_text = run_command(
            *(
                uv_executable,
                "pip",
                "compile",
                requirements_path,
                "--excludes",
                excludes_path,
                "--upgrade",
            ),
            *("--only-binary=:all:", "--no-emit-package=numpy", "--format=pylock.toml"),
            f"--python={sys.executable}",
            f"--python-version={target.python_version}",
            f"--python-platform={PLATFORMS[target.platform].triple}",
            env={"MACOSX_DEPLOYMENT_TARGET": MACOS_VERSION},
        )
    return [
        f"{package['name']}=={package['version']}"
        + "".join(f" --hash=sha256:{wheel['hashes']['sha256']}" for wheel in package["wheels"])
        + "\n"
        for package in tomllib.loads(pylock_text)["packages"]
    ]


def download_wheels(target: Target, output_directory: Path) -> list[Path]:
    run_command(
        *(sys.executable, "-m", "pip", "download", "--requirement", target.lock_path),
        *("--no-deps", "--require-hashes", "--only-binary=:all:", f"--dest={output_directory}"),
        f"--python-version={target.python_version}",
        *(f"--platform={tag}" for tag in PLATFORMS[target.platform].wheel_tags),
    )
    return sorted(output_directory.glob("*.whl"))


def hash_directory(directory: Path) -> str:
    """Return the SHA-256 of the relative path and content of every file under `directory`."""
    file_hashes = {
        path.relative_to(directory).as_posix(): model_config.compute_file_hash(path)
        for path in directory.rglob("*")
        if path.is_file()
    }
    return hashlib.sha256(json.dumps(file_hashes, sort_keys=True).encode()).hexdigest()


def build_library_wheel(backend_directory: Path, build_directory: Path) -> Path:
    """Build the library's wheel, without the training code and the training-only weights.

    Blender does not replace an installed wheel by one of the same version, so the version ends
    in a hash of the content.
    """
    ignore_filter = shutil.ignore_patterns("__pycache__", model_config.TRAINING_WEIGHTS_FILE)
    shutil.copytree(backend_directory, build_directory / "backend", ignore=ignore_filter)
    for name in ("README.md", "LICENSE"):
        shutil.copy(ROOT / name, build_directory)
    version = f"{__version__}+g{hash_directory(build_directory / 'backend')[:12]}"
    pyproject_text = (ROOT / "pyproject.toml").read_text("utf-8")
    (build_directory / "pyproject.toml").write_text(
        pyproject_text.replace('dynamic = ["version"]', f'version = "{version}"'), "utf-8"
    )
    pip_command = (sys.executable, "-m", "pip")
    run_command(*pip_command, "wheel", "--no-deps", "--wheel-dir", build_directory, build_directory)
    return next(build_directory.glob(f"motiondoor-{version}-*.whl"))


def write_zip(path: Path, platform_name: str, wheels: list[Path]) -> None:
    """Write the extension archive for `platform_name` to `path`."""
    addon_directory = ROOT / "blender_addon"
    manifest_fields = {
        "version": __version__,
        "platforms": [platform_name],
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
    }
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in manifest_fields.items()]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(
            "blender_manifest.toml",
            "".join(lines) + (addon_directory / "blender_manifest.toml").read_text("utf-8"),
        )
        for file_path in [
            *sorted(addon_directory.rglob("*.py")),
            addon_directory / "LICENSE",
            addon_directory / "NOTICE.md",
        ]:
            archive.write(file_path, file_path.relative_to(addon_directory))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
        backbone_file_names = (text_backbone.NETWORK_FILE, text_backbone.TOKENIZER_FILE)
        for file_path, name in zip(
            text_backbone.find_backbone_files(), backbone_file_names, strict=True
        ):
            archive.write(file_path, f"backbone/{name}")


if __name__ == "__main__":
    console.run_command(main)
