"""The server's job queue, with one worker thread."""

import io
import secrets
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from motiondoor.cancellation import bind_cancel_event, raise_if_cancelled
from motiondoor.errors import QueueFullError
from motiondoor.formats.npz import write_npz
from motiondoor.generator import Generator
from motiondoor.request import Request, generate_seed

MAX_JOBS = 256  # queued, running, or finished and not yet collected
RESULT_TTL_SECONDS = 3600.0


@dataclass(frozen=True)
class JobResult:
    npz: bytes  # the motion, the plan's JSON, the model's version and the seed
    notes: list[str]
    seed: int


@dataclass
class Job:
    seed: int
    job_id: str = field(default_factory=lambda: secrets.token_hex(8))
    future: Future[JobResult] = field(default_factory=Future)
    progress: float = 0.0
    cancel_event: threading.Event = field(default_factory=threading.Event)
    expiry_time: float = float("inf")  # on the monotonic clock; set when the job finishes

    def report_progress(self, fraction: float) -> None:
        """Record the completed `fraction`, or raise JobCancelledError."""
        raise_if_cancelled()
        self.progress = fraction

    def wait_for_result(self, timeout: float) -> bool:
        """Return whether the job finished within `timeout` seconds."""
        return bool(wait([self.future], timeout).done)


class JobQueue:
    def __init__(self, generator: Generator) -> None:
        self._generator, self._jobs = generator, dict[str, Job]()
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1)  # one clip already uses every core

    def run_job(self, request: Request) -> JobResult:
        """Enqueue `request`, and block until its result is ready."""
        return self._submit_job(request).future.result()

    def start_job(self, request: Request) -> Job:
        """Enqueue `request`. Raise QueueFullError instead of evicting an unexpired job."""
        with self._lock:
            current_time = time.monotonic()
            self._jobs = {
                job_id: job for job_id, job in self._jobs.items() if job.expiry_time > current_time
            }
            if len(self._jobs) >= MAX_JOBS:
                raise QueueFullError(
                    f"The server holds its maximum of {MAX_JOBS} jobs; collect or delete some."
                )
            job = self._submit_job(request)
            self._jobs[job.job_id] = job
        return job

    def get_job(self, job_id: str) -> Job | None:
        """Return None if `job_id` is unknown."""
        return self._jobs.get(job_id)

    def delete_job(self, job_id: str) -> None:
        """Remove the job, and cancel it if it is queued or running."""
        with self._lock:
            if job := self._jobs.pop(job_id, None):
                job.cancel_event.set()

    def _submit_job(self, request: Request) -> Job:
        job = Job(generate_seed() if request.seed is None else request.seed)
        seeded_request = request.model_copy(update={"seed": job.seed})
        job.future = self._worker.submit(self._generate_result, seeded_request, job)
        return job

    def _generate_result(self, request: Request, job: Job) -> JobResult:
        try:
            with bind_cancel_event(job.cancel_event):
                raise_if_cancelled()
                motion, plan = self._generator.run_request(request, job.report_progress)
        finally:
            job.expiry_time = time.monotonic() + RESULT_TTL_SECONDS
        output_buffer, version = io.BytesIO(), self._generator.model.version
        write_npz(motion, output_buffer, plan=plan.to_json(), model=version, seed=job.seed)
        return JobResult(output_buffer.getvalue(), plan.notes, job.seed)
