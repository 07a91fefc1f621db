"""The HTTP interface, on the loopback interface only. See docs/interfaces.md."""

import hmac
import logging

import flask
from werkzeug.exceptions import HTTPException

from motiondoor import __version__
from motiondoor.errors import (
    JobCancelledError,
    LlmServiceError,
    LlmTimeoutError,
    ModelError,
    MotionDoorError,
    QueueFullError,
    ReplyError,
)
from motiondoor.generator import Generator
from motiondoor.job_queue import JobQueue, JobResult
from motiondoor.request import Request

HOST = "127.0.0.1"
MAX_BODY_BYTES = 64_000_000
MAX_WAIT_SECONDS = 30.0
# An exception has the status of its nearest base class.
_HTTP_STATUSES: dict[type, int] = {
    MotionDoorError: 400,
    JobCancelledError: 410,
    ModelError: 500,
    LlmServiceError: 502,
    ReplyError: 502,
    QueueFullError: 503,
    LlmTimeoutError: 504,
}
_logger = logging.getLogger(__name__)


def create_app(generator: Generator, secret: str = "") -> flask.Flask:
    """Return the WSGI application. A non-empty `secret` is required as a bearer token."""
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    job_queue = JobQueue(generator)

    def parse_request() -> Request:
        try:
            return Request.from_fields(flask.request.get_json())
        except RecursionError:
            flask.abort(400, "The request is nested too deeply.")

    def build_file_response(result: JobResult) -> flask.Response:
        notes_json = flask.json.dumps([note[:300] for note in result.notes[:8]])
        headers = {"X-Notes": notes_json, "X-Seed": str(result.seed)}
        return flask.Response(result.npz, mimetype="application/octet-stream", headers=headers)

    @app.before_request
    def authorize_request() -> None:
        if "Origin" in flask.request.headers:
            flask.abort(403, "Requests with an Origin header are not allowed.")
        authorization = flask.request.headers.get("Authorization", "")
        if secret and not hmac.compare_digest(authorization.encode(), f"Bearer {secret}".encode()):
            flask.abort(
                401, "The Authorization header must have the server's secret as a bearer token."
            )

    @app.get("/health")
    def get_health() -> dict[str, str]:
        return {"version": __version__}

    @app.post("/plan")
    def create_plan() -> flask.Response:
        request = parse_request()
        plan = generator.plan(request.prompt, request.seconds)
        return flask.Response(plan.to_json(), mimetype="application/json")

    @app.post("/generate")
    def generate_motion() -> flask.Response:
        return build_file_response(job_queue.run_job(parse_request()))

    @app.post("/jobs")
    def start_job() -> tuple[dict[str, object], int]:
        job = job_queue.start_job(parse_request())
        return {"job": job.job_id, "seed": job.seed}, 202

    @app.get("/jobs/<job_id>")
    def collect_job(job_id: str) -> flask.Response | tuple[dict[str, object], int]:
        job = job_queue.get_job(job_id) or flask.abort(
            404, "There is no such job, or it was collected."
        )
        timeout = flask.request.args.get("wait", 0.0, float)
        if not job.wait_for_result(min(MAX_WAIT_SECONDS, timeout)):
            return {"job": job_id, "progress": job.progress, "seed": job.seed}, 202
        job_queue.delete_job(job_id)
        return build_file_response(job.future.result())

    @app.delete("/jobs/<job_id>")
    def cancel_job(job_id: str) -> tuple[str, int]:
        job_queue.delete_job(job_id)
        return "", 204

    @app.errorhandler(MotionDoorError)
    def handle_library_error(error: MotionDoorError) -> tuple[dict[str, str], int]:
        _logger.debug("%s failed.", flask.request.path, exc_info=error)
        status = next(filter(None, map(_HTTP_STATUSES.get, type(error).__mro__)))
        return {"error": str(error)}, status

    @app.errorhandler(Exception)
    def handle_unexpected_error(error: Exception) -> tuple[dict[str, str], int]:
        _logger.error("%s failed.", flask.request.path, exc_info=error)
        return {"error": f"Internal error: {type(error).__name__}: {error}"}, 500

    @app.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> tuple[dict[str, str | None], int]:
        return {"error": error.description}, error.code or 500

    return app
