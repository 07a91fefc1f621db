import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import requests

from factories import assert_one_line_error, run_cli
from motiondoor.formats.npz import read_npz

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def server_url():
    command = [sys.executable, "-m", "motiondoor", "serve", "--port", "0", "--exit-with-stdin"]
    environment = os.environ | {"MOTIONDOOR_SECRET": "open"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        yield server.stdout.readline().strip()


@pytest.fixture
def client():
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = "Bearer open"
        yield session


def test_synchronous_and_job_routes_match_the_library(server_url, client, generator):
    request = {"prompt": "walk", "seconds": 2, "seed": 4}
    job_id = client.post(f"{server_url}/jobs", json=request).json()["job"]
    for response in (
        client.get(f"{server_url}/jobs/{job_id}?wait=30"),
        client.post(f"{server_url}/generate", json=request),
    ):
        assert np.allclose(
            read_npz(io.BytesIO(response.content)).positions,
            generator.generate(**request).positions,
            atol=1e-3,
        )
    assert client.get(f"{server_url}/jobs/{job_id}").status_code == 404


def test_plan_route_returns_the_matched_action(server_url, client):
    assert client.post(f"{server_url}/plan", json={"prompt": "jump"}).json()["matched"] == ["jump"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {"prompt": ""}}, 400),
        ({"json": ["walk"]}, 400),
        ({"json": {"prompt": "walk " * 200_000}}, 400),
        ({"data": "[" * 100_000, "headers": {"Content-Type": "application/json"}}, 400),
        ({"data": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ({"data": '{"prompt": "walk"}'}, 415),
        ({"json": {"prompt": "walk"}, "headers": {"Authorization": "Bearer guess"}}, 401),
        ({"json": {"prompt": "walk"}, "headers": {"Origin": "http://localhost"}}, 403),
        ({"json": {"prompt": "walk"}, "headers": {"Host": "example.test"}}, 400),
    ],
)
def test_invalid_request_returns_a_status_and_a_message(server_url, client, options, status):
    response = client.post(f"{server_url}/generate", **options)
    assert response.status_code == status
    assert response.json()["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table of sockets")
def test_server_listens_on_loopback_only(server_url):
    port_suffix = f":{int(server_url.rpartition(':')[2]):04X}"
    socket_rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in socket_rows if row[1].endswith(port_suffix) and row[3] == "0A"] == [
        f"0100007F{port_suffix}"
    ]


def test_port_in_use_prints_one_line(server_url):
    assert_one_line_error(
        run_cli("serve", "--port", server_url.rpartition(":")[2]), "Cannot listen"
    )


def test_concurrent_clients_receive_the_motion_for_their_seed(server_url, generator):
    def request_positions(seed):
        with requests.Session() as session:
            session.trust_env, session.headers["Authorization"] = False, "Bearer open"
            session.post(
                f"{server_url}/plan", json={"prompt": f"hop {seed + 1} times"}
            ).raise_for_status()
            response = session.post(
                f"{server_url}/generate", json={"prompt": "dance", "seconds": 1, "seed": seed}
            )
        return read_npz(io.BytesIO(response.content)).positions

    with ThreadPoolExecutor(16) as executor:
        for seed, positions in enumerate(executor.map(request_positions, range(16))):
            assert np.allclose(positions, generator.generate("dance", 1, seed).positions, atol=1e-2)
