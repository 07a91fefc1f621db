"""The paper's summarization: an LLM writes each clip's plan from its caption and descriptions."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from motiondoor.atomic_write import write_atomically
from motiondoor.describe.fine_grained import BIN_COUNT, convert_to_fine_grained
from motiondoor.errors import PlanError, ReplyError
from motiondoor.motion.features import FPS
from motiondoor.plan.llm_client import LlmClient, build_message
from motiondoor.plan.schema import PART_NAMES
from motiondoor_training.dataset import storage
from motiondoor_training.dataset.storage import Clip, Dataset

CHARACTERS_PER_TOKEN, REPLY_TOKENS = 4, 450
INSTRUCTIONS = f"""You summarise motion capture for an animation system. You get a clip's caption, \
its length, and movements that were measured in it, sorted into {BIN_COUNT} equal stretches of \
time by when they start. Write the clip as 1 to {BIN_COUNT} consecutive periods. For each period, \
give its length in seconds and one short phrase for each of: {", ".join(PART_NAMES)}.

- Keep the movements that make up the captioned action, and leave out noise and repetition.
- Say what an onlooker would see: where a part is, or how it moves. Vary your wording.
- The spine includes the head. The trajectory is the whole body's travel, turning and height.
- Left and right are the performer's own. The lengths add up to the clip's.
- The caption only describes motion. Reply in English, with JSON only."""


class RateLimit:
    """Spaces requests evenly, across threads."""

    def __init__(self, per_minute: float) -> None:
        self._interval_seconds = 60 / per_minute
        self._next_request_time = 0.0
        self._lock = threading.Lock()

    def __call__(self) -> None:
        with self._lock:
            time.sleep(max(self._next_request_time - time.monotonic(), 0))
            self._next_request_time = time.monotonic() + self._interval_seconds


@dataclass(frozen=True)
class SummaryRequest:
    clip: Clip
    messages: list[dict[str, str]]


class LlmSummarizer:
    """Caches replies in the dataset directory, so that a resumed run repeats no request."""

    def __init__(
        self, dataset_directory: Path, model: str, url: str | None, per_minute: float
    ) -> None:
        self._dataset = Dataset(dataset_directory)
        self._client = LlmClient(
            model,
            url,
            cache=dataset_directory / storage.SUMMARY_DIRECTORY_NAME,
            wait_for_rate_limit=RateLimit(per_minute),
        )
        self.requests = list(self._build_requests())

    def estimate_usage(self) -> tuple[int, int, int]:
        """Return the request, input token and output token counts of the uncached requests."""
        uncached_keys = {
            json.dumps(request.messages)
            for request in self.requests
            if not self._client.is_cached(request.messages)
        }
        return (
            len(uncached_keys),
            sum(map(len, uncached_keys)) // CHARACTERS_PER_TOKEN,
            len(uncached_keys) * REPLY_TOKENS,
        )

    def run_requests(self, concurrency: int) -> Iterator[str | None]:
        """Yield None or an error message for each request, then save the dataset index.

        A clip whose request fails keeps its measured plan.
        """
        pool = ThreadPoolExecutor(concurrency)
        distinct_requests = {json.dumps(request.messages): request for request in self.requests}
        try:
            futures = {
                key: pool.submit(self._client.request_plan, request.messages)
                for key, request in distinct_requests.items()
            }
            for request in self.requests:
                try:
                    request.clip.plan = futures[json.dumps(request.messages)].result().to_dict()
                    request.clip.is_summarised = True
                    yield None
                except ReplyError as error:
                    yield f"{request.clip.caption[:60]}: {error}"
        except PlanError as error:
            raise PlanError(
                f"{error} Completed replies are cached; run it again to resume."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)
        with write_atomically(self._dataset.directory / storage.INDEX_FILE) as path:
            storage.write_index(self._dataset.index, path)

    def _build_requests(self) -> Iterator[SummaryRequest]:
        for recording, motion in self._dataset.read_split("train"):
            descriptions_by_span: dict[tuple[int, int], str] = {}
            for clip in recording.clips:
                if (span := (clip.start, clip.stop)) not in descriptions_by_span:
                    bins = enumerate(
                        convert_to_fine_grained(motion[clip.start : clip.stop], per_bin=5)
                    )
                    descriptions_by_span[span] = "\n".join(
                        f"{bin_index}: {'; '.join(map(str, descriptions))}"
                        for bin_index, descriptions in bins
                        if descriptions
                    )
                header = f"Caption: {clip.caption}\nLength: {(clip.stop - clip.start) / FPS:g} s\n"
                yield SummaryRequest(
                    clip,
                    [
                        build_message("system", INSTRUCTIONS),
                        build_message("user", header + descriptions_by_span[span]),
                    ],
                )
