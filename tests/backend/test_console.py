import ast
import re
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import waitress

import motiondoor
from factories import assert_one_line_error, run_cli
from motiondoor import cli


@pytest.mark.parametrize("arguments", [("--verbose", "describe"), ("describe", "--verbose")])
def test_verbose_prints_the_exception_chain(tmp_path, arguments):
    stderr = run_cli(*arguments, tmp_path / "missing.bvh").stderr
    assert "FileNotFoundError" in stderr
    assert stderr.splitlines()[-1].startswith("Error: Cannot read")


def test_library_strings_contain_no_cli_flags():
    package_directory = Path(motiondoor.__file__).parent
    for path in package_directory.rglob("*.py"):
        if path.name not in ("cli.py", "console.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    assert not re.search(r"[ (]--[a-z]", node.value), (path, node.lineno)


@pytest.mark.parametrize("embedded", [False, True])
def test_key_variable_is_named_only_on_the_command_line(embedded):
    environment = {"MOTIONDOOR_LLM_KEY": "é", "MOTIONDOOR_LLM_URL": "http://127.0.0.1:0/v1"}
    options = ["--planner=llm", "--llm-model=any", *["--exit-with-stdin"] * embedded]
    process = run_cli("serve", *options, env=environment)
    assert_one_line_error(process, "API key")
    assert ("MOTIONDOOR_LLM_KEY" in process.stderr) != embedded


def test_prompts_are_not_expanded_on_windows(monkeypatch):
    calls = []
    monkeypatch.setattr(cli.console, "run_command", lambda _, **options: calls.append(options))
    cli.main()
    assert calls == [{"windows_expand_args": False}]
    assert cli._PATH_TYPE.convert("~/walk.bvh", None, None) == Path.home() / "walk.bvh"


def test_server_passes_a_bound_loopback_socket_to_waitress(monkeypatch):
    listeners = []

    def create_server(_, sockets, threads):
        listeners.extend(sockets)
        return SimpleNamespace(effective_port=0, run=lambda: None)

    monkeypatch.setattr(waitress, "create_server", create_server)
    monkeypatch.setattr(cli, "_load_generator", lambda *_: None)
    cli.serve_http.main(["--port=0"], standalone_mode=False)
    with listeners[0] as listener:
        assert (listener.family, listener.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")


def test_stdin_is_polled_before_it_is_read_on_windows(monkeypatch):
    pending_results = [(0, 0), (0, 0)]

    def peek_pipe(_):
        if not pending_results:
            raise BrokenPipeError
        return pending_results.pop()

    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(cli, "os", SimpleNamespace(read=lambda *_: bytes(len(pending_results))))
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(PeekNamedPipe=peek_pipe))
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    assert cli._read_stdin() == b""
