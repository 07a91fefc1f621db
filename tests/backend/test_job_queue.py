"""The job queue and the HTTP statuses, through the application without a socket."""

import io
import time
from types import SimpleNamespace

import numpy as np
import pytest

from factories import build_walk_motion
from mock_llm_server import COMPACT_REPLY, serve_mock_llm
from motiondoor import Generator, Plan, errors, job_queue
from motiondoor.plan.llm import LlmPlanner
from motiondoor.server import create_app

REQUEST_BODY = {"prompt": "walk", "seconds": 1}


def create_stub_client(error=None):
    result = build_walk_motion(1), Plan.from_dict({"0": {"spine": "upright"}})

    def run_request(request, progress):
        if error:
            raise error
        return result

    generator = SimpleNamespace(run_request=run_request, model=SimpleNamespace(version="stub"))
    return create_app(generator).test_client()


def test_every_accepted_job_can_be_collected():
    client = create_stub_client()
    responses = [client.post("/jobs", json=REQUEST_BODY) for _ in range(job_queue.MAX_JOBS + 1)]
    assert responses.pop().status_code == 503
    statuses = {
        client.get(f"/jobs/{http_response.json['job']}?wait=30").status_code
        for http_response in responses
    }
    assert statuses == {200}
    assert client.post("/jobs", json=REQUEST_BODY).status_code == 202


def test_expired_results_free_the_queue(monkeypatch):
    monkeypatch.setattr(job_queue, "MAX_JOBS", 1)
    monkeypatch.setattr(job_queue, "RESULT_TTL_SECONDS", 0)
    client = create_stub_client()
    client.post("/jobs", json=REQUEST_BODY)
    client.post("/generate", json=REQUEST_BODY)  # returns after the first job has finished
    assert client.post("/jobs", json=REQUEST_BODY).status_code == 202


def test_reported_seed_reproduces_the_motion(generator):
    client = create_app(generator).test_client()
    job = client.post("/jobs", json=REQUEST_BODY).json
    response = client.get(f"/jobs/{job['job']}?wait=30")
    repeated_response = client.post("/generate", json=REQUEST_BODY | {"seed": job["seed"]})
    first_arrays, second_arrays = (
        np.load(io.BytesIO(http_response.data)) for http_response in (response, repeated_response)
    )
    assert first_arrays["seed"] == int(response.headers["X-Seed"]) == job["seed"]
    assert np.array_equal(first_arrays["positions"], second_arrays["positions"])


def test_deleting_a_job_aborts_its_llm_request(generator, tmp_path):
    with serve_mock_llm() as endpoint:
        endpoint.replies = [60.0, COMPACT_REPLY]
        planner = LlmPlanner("any", endpoint.url, cache=tmp_path)
        client = create_app(Generator(generator.model, planner)).test_client()
        job_id = client.post("/jobs", json=REQUEST_BODY).json["job"]
        deadline = time.monotonic() + 30
        while not endpoint.requests and time.monotonic() < deadline:
            time.sleep(0.01)
        client.delete(f"/jobs/{job_id}")
        assert endpoint.disconnected.wait(2)
        job_id = client.post("/jobs", json=REQUEST_BODY).json["job"]
        assert client.get(f"/jobs/{job_id}?wait=20").status_code == 200
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    ("error_class", "status"),
    [
        (errors.RequestError, 400),
        (errors.PlanError, 400),
        (errors.ModelError, 500),
        (errors.ReplyError, 502),
        (errors.LlmAuthenticationError, 502),
        (errors.LlmTimeoutError, 504),
        (OverflowError, 500),
    ],
)
def test_error_class_determines_the_status(error_class, status):
    response = create_stub_client(error_class("the cause")).post("/generate", json=REQUEST_BODY)
    assert response.status_code == status
    assert response.json["error"].endswith("the cause")


def test_invalid_field_raises_a_request_error_that_is_a_plan_error(generator):
    with pytest.raises(errors.PlanError) as exception_info:
        generator.generate("walk", seconds=-1)
    assert isinstance(exception_info.value, errors.RequestError)
