"""A client that requests plans from a language model at an OpenAI-compatible endpoint."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai
import platformdirs

from motiondoor.atomic_write import write_atomically
from motiondoor.cancellation import raise_if_cancelled, run_coroutine
from motiondoor.errors import (
    FormatError,
    LlmAuthenticationError,
    LlmServiceError,
    LlmTimeoutError,
    PlanError,
    ReplyError,
)
from motiondoor.plan.schema import PART_NAMES, Plan

OPENAI_URL = "https://api.openai.com/v1"
KEY_ENV_VAR = "MOTIONDOOR_LLM_KEY"
HEADERS_ENV_VAR = "MOTIONDOOR_LLM_HEADERS"
MAX_PERIODS = 10
MAX_ATTEMPTS = 3
MAX_REPLY_TOKENS = 4096
CONNECT_TIMEOUT_SECONDS = 10.0
_LOCAL_HOST_PATTERN = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
_PLACEHOLDER_KEY = "none"
_PARSE_ERRORS = (PlanError, ValueError, RecursionError)

T = TypeVar("T")
Messages = list[dict[str, str]]

_PERIOD_SCHEMA = {
    "type": "object",
    "properties": {"seconds": {"type": "number"}}
    | {part: {"type": "string"} for part in PART_NAMES},
    "required": ["seconds", *PART_NAMES],
    "additionalProperties": False,
}
PLAN_SCHEMA = {
    "type": "object",
    "properties": {
        "periods": {
            "type": "array",
            "items": _PERIOD_SCHEMA,
            "minItems": 1,
            "maxItems": MAX_PERIODS,
        }
    },
    "required": ["periods"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class _Reply:
    text: str
    truncated: bool


class LlmClient:
    """Requests are cached, retried, and aborted by `motiondoor.cancellation.bind_cancel_event`."""

    deterministic = False

    def __init__(
        self,
        model: str,
        url: str | None = None,
        key: str | None = None,
        timeout: float = 120.0,  # seconds for one request; a timeout is not retried
        cache: Path | None = None,
        wait_for_rate_limit: Callable[[], None] = lambda: None,  # called before every request
        headers: Mapping[str, str] | None = None,  # by default from HEADERS_VARIABLE
    ) -> None:
        self._model, self._url = model, (url or OPENAI_URL).rstrip("/")
        self._cache_directory = cache or platformdirs.user_cache_path("motiondoor") / "plans"
        self._timeout, self._wait_for_rate_limit = timeout, wait_for_rate_limit
        if not self._url.startswith(("http://", "https://")):
            raise LlmServiceError("The LLM's address must start with http:// or https://.")
        # The OPENAI_* environment variables must not be sent to other endpoints.
        is_openai = self._url == OPENAI_URL
        self._key = (
            key
            or os.environ.get(KEY_ENV_VAR)
            or (os.environ.get("OPENAI_API_KEY", "") if is_openai else _PLACEHOLDER_KEY)
        ).strip()
        if not self._key:
            raise LlmAuthenticationError("OpenAI requires an API key, and none is set.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise LlmAuthenticationError("The LLM's API key has non-ASCII or control characters.")
        extra_headers = _read_extra_headers() if headers is None else dict(headers)
        self._secrets = {self._key, *extra_headers.values()} - {_PLACEHOLDER_KEY, ""}
        self._headers: Any = {} if is_openai else dict.fromkeys(_get_openai_headers(), openai.omit)
        self._headers |= extra_headers
        self._supports_schema = True
        # The token limit's parameter names that remain to be tried, in order.
        self._limit_parameters = ("max_tokens", "max_completion_tokens")[is_openai:]
        try:
            self._create_client()
        except Exception as error:  # the HTTP library's exceptions have no common base class
            raise LlmServiceError(
                "The LLM's address, or the proxy in the environment, is invalid: "
                f"{self._describe_exception(error)}."
            ) from None

    def __repr__(self) -> str:
        return f"{self._model} at {self._url.rpartition('@')[2]}"

    def is_cached(self, messages: Messages) -> bool:
        """Return whether the result of `request_plan(messages)` is cached."""
        return self._get_cache_path(messages, ".json").exists()

    def request_plan(self, messages: Messages) -> Plan:
        """Request a plan as JSON, or return the cached plan for identical `messages`."""
        cache_path = self._get_cache_path(messages, ".json")
        with suppress(PlanError):
            return Plan.load(cache_path)
        _, parsed_reply = self._request_valid_reply(
            messages, _parse_plan_reply, PLAN_SCHEMA, MAX_REPLY_TOKENS
        )
        plan = Plan(parsed_reply.periods)
        _write_cache(cache_path, plan.to_json())
        return plan

    def complete_text(
        self, messages: Messages, parse_text: Callable[[str], T], max_tokens: int = MAX_REPLY_TOKENS
    ) -> T:
        """Return `parse(reply)` for a plain-text reply. Only a reply that parses is cached.

        `parse_text` rejects a reply by raising PlanError or ValueError, whose message is sent to
        the model with the next attempt.
        """
        cache_path = self._get_cache_path(messages, ".txt")
        with suppress(OSError, *_PARSE_ERRORS):
            return parse_text(cache_path.read_bytes().decode())
        text, parsed_reply = self._request_valid_reply(messages, parse_text, None, max_tokens)
        _write_cache(cache_path, text)
        return parsed_reply

    def _get_cache_path(self, messages: Messages, suffix: str) -> Path:
        digest = hashlib.sha256(json.dumps([self._url, self._model, messages]).encode()).hexdigest()
        return self._cache_directory / f"{digest}{suffix}"

    def _request_valid_reply(
        self,
        messages: Messages,
        parse_text: Callable[[str], T],
        schema: dict[str, Any] | None,
        max_tokens: int,
    ) -> tuple[str, T]:
        conversation = messages
        for _ in range(MAX_ATTEMPTS):
            reply = self._request_reply(conversation, schema, max_tokens)
            error_message = "it was cut off"
            # Truncated JSON fails to parse, but truncated text may parse as a shorter plan.
            if schema or not reply.truncated:
                try:
                    return reply.text, parse_text(reply.text)
                except _PARSE_ERRORS as error:
                    error_message = error_message if reply.truncated else str(error).rstrip(".")
            if reply.truncated and not reply.text:  # reasoning consumed the token limit
                max_tokens *= 2
            feedback = (
                f"That was not a valid plan: {error_message}. "
                f"Reply with the {'JSON' if schema else 'plan'} only, in fewer words."
            )
            # Only the latest failure is included, to fit a small context window.
            previous_reply = build_message("assistant", reply.text[:2000] or "...")
            conversation = [*messages, previous_reply, build_message("user", feedback)]
        raise ReplyError(
            f"{self._model} gave no valid plan in {MAX_ATTEMPTS} tries ({error_message})."
        )

    def _request_reply(
        self, messages: Messages, schema: dict[str, Any] | None, max_tokens: int
    ) -> _Reply:
        """Exceptions are redacted and not chained, because the originals may quote secrets."""
        raise_if_cancelled()
        error_prefix = f"The LLM at {self._url.split('/')[2].rpartition('@')[2]}"
        try:
            completion = run_coroutine(self._request_completion(messages, schema, max_tokens))
        except TimeoutError:
            raise LlmTimeoutError(
                f"{error_prefix} did not answer in time ({self._timeout:g} s)."
            ) from None
        except openai.APIConnectionError as error:
            cause = self._describe_exception(error)
            raise LlmServiceError(f"{error_prefix} cannot be reached: {cause}.") from None
        except openai.APIStatusError as error:
            detail = f"{error.status_code}: {self._redact_secrets(_get_error_detail(error))}"
            if error.status_code == 401 or re.search(r"api[ _-]?key", detail, re.IGNORECASE):
                raise LlmAuthenticationError(
                    f"{error_prefix} refused the key ({detail})."
                ) from None
            if error.status_code == 429:
                raise LlmServiceError(
                    f"{error_prefix} is over its rate limit or quota ({detail})."
                ) from None
            raise LlmServiceError(f"{error_prefix} answered {detail}.") from None
        except (openai.OpenAIError, ValueError) as error:
            cause = self._describe_exception(error)
            raise LlmServiceError(f"{error_prefix} could not be queried: {cause}.") from None
        try:
            return self._extract_reply(completion.choices[0])
        except (AttributeError, LookupError, TypeError):
            body = (
                completion.to_dict(warnings=False) if hasattr(completion, "to_dict") else completion
            )
            raise LlmServiceError(
                f"{error_prefix} returned no OpenAI chat completion "
                f"({self._redact_secrets(str(body))}); "
                "a compatible address usually ends in /v1."
            ) from None

    def _extract_reply(self, choice: Any) -> _Reply:
        message, is_truncated = choice.message, choice.finish_reason == "length"
        if message.refusal or choice.finish_reason == "content_filter":
            raise ReplyError(f"{self._model} declined to plan this; word it differently.")
        text = message.content or ""
        if not isinstance(text, str):  # some reasoning models return a list of parts
            text = "".join(part.get("text", "") for part in text)
        if not (text.strip() or is_truncated):  # LM Studio puts schema-constrained output here
            text = getattr(message, "reasoning_content", "") or getattr(message, "reasoning", "")
        reply_text = (text or "").rpartition("</think>")[2].partition("<think>")[0]
        return _Reply(reply_text.strip(), is_truncated)

    async def _request_completion(
        self, messages: Messages, schema: dict[str, Any] | None, max_tokens: int
    ) -> Any:
        """Drop each optional parameter that the endpoint rejects, and remember what it accepts."""
        supports_schema, limit_parameters = self._supports_schema, self._limit_parameters
        while True:
            parameters: dict[str, Any] = dict.fromkeys(limit_parameters[:1], max_tokens)
            if schema and supports_schema:
                json_schema = {"name": "plan", "strict": True, "schema": schema}
                parameters["response_format"] = {"type": "json_schema", "json_schema": json_schema}
            try:
                completion = await self._post_completion(messages, parameters)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if "response_format" in parameters and re.search(
                    "response_format|schema", error.message
                ):
                    supports_schema = False
                elif limit_parameters and re.search(r"max_\w*tokens|context length", error.message):
                    limit_parameters = limit_parameters[1:]
                else:
                    raise
            else:
                self._supports_schema, self._limit_parameters = supports_schema, limit_parameters
                return completion

    async def _post_completion(self, messages: Any, parameters: dict[str, Any]) -> Any:
        """The SDK retries rate limits and server errors. The deadline is outside its retry loop."""
        async with asyncio.timeout(None) as deadline:

            async def start_request(_request: object) -> None:
                deadline.reschedule(None)
                self._wait_for_rate_limit()  # may block: no other task uses this event loop
                deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)

            async with self._create_client(start_request) as client:
                return await client.chat.completions.create(
                    model=self._model,
                    messages=messages,
                    extra_body=parameters,
                    extra_headers=self._headers,
                )

    def _create_client(
        self, *request_hooks: Callable[[object], Awaitable[None]]
    ) -> openai.AsyncOpenAI:
        is_local = _LOCAL_HOST_PATTERN.fullmatch(urlsplit(self._url).hostname or "")
        authorization = {"Authorization": f"Bearer {self._key}"}
        return openai.AsyncOpenAI(
            api_key=self._key,
            base_url=self._url,
            timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                trust_env=not is_local,  # a local model is never behind a proxy
                event_hooks={"request": list(request_hooks)},
            ),
            default_headers=None if self._url == OPENAI_URL else authorization,
        )

    def _describe_exception(self, error: BaseException) -> str:
        """Return the type and message of the root cause of `error`."""
        while error.__cause__:
            error = error.__cause__
        return self._redact_secrets(f"{type(error).__name__}: {error}").rstrip(": ")

    def _redact_secrets(self, text: str) -> str:
        """Return `text` as one short line without the key, header values or URL credentials."""
        for secret in self._secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "...", text)
        text = re.sub(r"(?<=//)[^/\s]*@", "", text)
        return " ".join(text.split())[:300].rstrip(".")


def _write_cache(path: Path, text: str) -> None:
    with suppress(FormatError), write_atomically(path) as temporary_path:  # the cache is optional
        temporary_path.write_bytes(text.encode(errors="replace"))


def _get_error_detail(error: openai.APIStatusError) -> str:
    """Unwrap the message from OpenAI's, Gemini's, Ollama's or FastAPI's error body."""
    body = error.body
    while body and isinstance(body, list | dict):
        if isinstance(body, list):
            body = body[0]
        elif key := next(filter(body.get, ("message", "error", "detail", "msg")), None):
            body = body[key]
        else:
            return json.dumps(body)
    return str(body or error.response.reason_phrase)


def _read_extra_headers() -> dict[str, str]:
    headers = {}
    lines = os.environ.get(HEADERS_ENV_VAR, "").strip().splitlines()
    for line_number, line in enumerate(lines, 1):
        match = re.fullmatch(r"\s*([\w-]+)\s*:\s*([ -~]*?)\s*", line, re.ASCII)
        if not match:
            raise LlmServiceError(
                f'Line {line_number} of {HEADERS_ENV_VAR} must be ASCII of the form "Name: value".'
            )
        headers[match[1]] = match[2]
    return headers


def _get_openai_headers() -> list[str]:
    """Return the names of the headers that the SDK reads from the environment, except the key."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    custom_header_names = [name for name in names if name.lower() != "authorization"]
    return ["OpenAI-Organization", "OpenAI-Project", *custom_header_names]


def build_message(role: str, content: str) -> dict[str, str]:
    """Return a chat message in the OpenAI format."""
    return {"role": role, "content": content}


def _parse_plan_reply(reply: str) -> Plan:
    """Parse JSON that may be wrapped in prose, in the schema's layout or the paper's."""
    document = json.loads(reply[max(reply.find("{"), 0) : reply.rfind("}") + 1])
    periods = document.get("periods")
    plan = Plan.from_dict(dict(enumerate(periods)) if isinstance(periods, list) else document)
    if not any(period.phrases for period in plan.periods):
        raise PlanError("every phrase is empty")
    return plan
