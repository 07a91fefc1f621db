"""The examples in README.md and docs/ are valid."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from factories import ROOT, run_cli
from motiondoor import Generator, Plan
from motiondoor.retarget.bone_mapping.schema import load_bone_map

PAGE_PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND_PATTERN = re.compile(r"^(?:uv run )?motiondoor (.+)", re.MULTILINE)
# These need an LLM endpoint or a trained model, or do not terminate.
EXCLUDED_ARGUMENTS = {"--llm-url", "--model", "serve"}


def extract_code_blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def extract_commands(page):
    """Return the arguments of each quick `motiondoor` command in the page's shell blocks."""
    script = "".join(extract_code_blocks(page, "sh")).replace("\\\n", " ")
    commands = (shlex.split(line, comments=True) for line in COMMAND_PATTERN.findall(script))
    return [arguments for arguments in commands if EXCLUDED_ARGUMENTS.isdisjoint(arguments)]


def parametrize_pages(predicate):
    pages = list(filter(predicate, PAGE_PATHS))
    assert pages, "no page has an example of this kind"
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.model
@parametrize_pages(lambda page: extract_code_blocks(page, "python"))
def test_python_examples_run(page):
    """A page's blocks share one namespace. Blocks that need Blender are only compiled."""
    namespace = {}
    for block in extract_code_blocks(page, "python"):
        code = compile(block, page.name, "exec")
        if "bpy" not in code.co_names:
            exec(code, namespace)


@parametrize_pages(lambda page: extract_code_blocks(page, "json"))
def test_json_examples_load_as_bone_maps_or_plans(page):
    path = Path("example.json")
    for block in extract_code_blocks(page, "json"):
        path.write_text(block, "utf-8")
        if "bones" in (document := json.loads(block)):
            assert load_bone_map(path) == document["bones"]
        else:
            assert all(period.phrases for period in Plan.load(path).periods)


@pytest.mark.model
@parametrize_pages(lambda page: extract_code_blocks(page, "toml"))
def test_toml_examples_parse_and_their_actions_load(page, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIONDOOR_ACTIONS", str(tmp_path))
    for block in extract_code_blocks(page, "toml"):
        if actions := tomllib.loads(block).get("action"):
            (tmp_path / "example.toml").write_text(block, "utf-8")
            generator = Generator.load()
            assert all(generator.plan(action["names"][0]).periods for action in actions)


@pytest.mark.model
@parametrize_pages(extract_commands)
def test_shell_examples_run(page):
    (prompt_table,) = extract_code_blocks(ROOT / "docs/interfaces.md", "csv")
    Path("prompts.csv").write_text(prompt_table, "utf-8")
    for arguments in extract_commands(page):
        is_redirected = arguments[-2:-1] == [">"]
        result = run_cli(*(arguments[:-2] if is_redirected else arguments))
        assert result.returncode == 0, result.stderr
        if is_redirected:
            Path(arguments[-1]).write_text(result.stdout, "utf-8")
        if "-o" in arguments:
            assert Path(arguments[arguments.index("-o") + 1]).exists()
