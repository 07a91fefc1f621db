"""The LLM planner and its client, against a mock endpoint on the loopback interface."""

import asyncio
import json
import os
import re
import time
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME

from factories import run_cli
from mock_llm_server import COMPACT_REPLY, JSON_REPLY, serve_mock_llm
from motiondoor.errors import LlmServiceError, LlmTimeoutError, PlanError, ReplyError
from motiondoor.plan.compact_format import (
    PARTS_BY_CODE,
    STYLE_CODE,
    list_code_attributes,
    parse_compact,
)
from motiondoor.plan.example_search import ExampleIndex, find_nearest_examples
from motiondoor.plan.examples import Example
from motiondoor.plan.llm import MAX_EXAMPLES, LlmPlanner, build_instructions, parse_reply
from motiondoor.plan.llm_client import build_message
from motiondoor.plan.posture import fill_implicit_phrases
from motiondoor.plan.typed_plan import render_period


@pytest.fixture
def endpoint(tmp_path):
    with serve_mock_llm() as server:
        server.create_planner = lambda **options: LlmPlanner(
            "any", server.url, cache=tmp_path, **options
        )
        yield server


def request_json_plan(endpoint):
    """Request a plan as JSON, as the dataset summarizer does."""
    return endpoint.create_planner().request_plan([build_message("user", "salute")])


def count_tokens_conservatively(messages):
    """For English prompts this exceeds the count of GPT-2, which has a small vocabulary."""
    token_count = 0
    for message in messages:
        text = message["content"]
        token_count += 5 + len(re.findall(r"[A-Za-z]{1,6}|[^ ]", text))
    return token_count


def test_request_has_the_nearest_examples_and_is_sent_only_once(endpoint):
    plans = [endpoint.create_planner().plan("salute").to_dict() for _ in range(2)]
    assert plans[0] == plans[1]
    assert plans[0]["0"]["left_upper_limb"] == "arm overhead"
    assert plans[0]["0"]["left_lower_limb"] == "stands planted"
    assert (plans[0]["0"]["seconds"], plans[0]["prompt"]) == (2, "salute")
    ((body, _),) = endpoint.requests
    _, *examples, request = body["messages"]
    assert request == {"role": "user", "content": "salute"}
    assert len(examples) == 2 * MAX_EXAMPLES
    assert all("salut" in message["content"].lower() for message in examples[::2])
    assert examples[-2]["content"].lower() == "salute"
    assert all(parse_reply(message["content"]) for message in examples[1::2])
    assert "response_format" not in body


def test_instructions_list_every_attribute():
    instructions = build_instructions()
    for code in (*PARTS_BY_CODE, STYLE_CODE):
        assert set(list_code_attributes(code)) <= set(instructions.split())


def test_prompt_without_matches_gets_varied_default_examples():
    examples = find_nearest_examples("お辞儀をする", MAX_EXAMPLES)
    assert len({example.lines for example in examples}) == 6
    assert examples == find_nearest_examples("", MAX_EXAMPLES)


def test_index_matches_stems_and_skips_caption_ids():
    example = Example(Path("examples.txt"), ("@4f8278f", "he kicks", "a punt"), ("1 r:kicks_high",))
    index = ExampleIndex([example])
    assert [match.prompts for match in index.rank_examples("Kicking!")] == [("he kicks",)]
    assert not list(index.rank_examples("@4f8278f"))


@pytest.mark.parametrize(
    "prompt",
    [
        "salute",
        ("She staggers in, kneels, draws a sword, spins and falls on her back. " * 30)[:2000],
        ("Er läuft über die Straße, stürzt und steht mühsam wieder auf. " * 40)[:2000],
    ],
    ids=["short", "long", "long_german"],
)
def test_request_retry_and_reply_fit_a_4096_token_context(endpoint, prompt):
    reply = "\n".join(["1.5 S:>bent_forward A:>forward G:walks T:forward slow"] * 10)
    endpoint.replies = [f"{reply} moonwalks", reply]
    endpoint.create_planner().plan(prompt, 15)
    assert len(endpoint.requests) == 2
    for body, _ in endpoint.requests:
        assert count_tokens_conservatively(body["messages"]) + body["max_tokens"] <= 4096
        assert body["max_tokens"] >= count_tokens_conservatively(
            [build_message("assistant", reply)]
        )
    messages = endpoint.requests[0][0]["messages"]
    assert messages[-1]["content"] == f"{prompt}\n(It lasts 15 s.)"
    assert [message["role"] for message in messages].count("assistant") >= 3


def test_examples_are_dropped_to_fit_a_long_japanese_prompt(endpoint):
    endpoint.create_planner().plan("お辞儀をする。歩く。" * 200)
    ((body, _),) = endpoint.requests
    assert count_tokens_conservatively(body["messages"]) + body["max_tokens"] <= 4096


@pytest.mark.parametrize(
    "template",
    [
        "```text\n{plan}\n```",
        "# wave\n{plan}",
        "Here is the plan:\n\n{plan}\n\n2 periods are enough. Note: R is the right arm.",
        "<think>\n1 L:overhead\n</think>\n{plan}",
        "A draft:\n1 L:overhead\nThe final plan:\n```\n{plan}\n```\nDone.",
        "1. 0,7s R:>raised_bent  # raise\r\n2. `2 R: raised_bent, waves` (greeting)",
    ],
)
def test_reply_is_parsed_leniently(endpoint, template):
    text = "0.7 R:>raised_bent\n2 R:raised_bent waves"
    endpoint.replies = [template.format(plan=text)]
    expected = map(render_period, fill_implicit_phrases(parse_compact(text.splitlines())))
    assert endpoint.create_planner().plan("wave").periods == tuple(expected)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("2 R:wiggles", "unknown attribute 'wiggles' for part R"),
        ("2 H:nods", "unknown part 'H'"),
        ("1 R:waves\n2 Head:nods", "got '2 Head:nods'"),
        ("1 R:waves\nS:nods", "got 'S:nods'"),
        ("0 R:waves", "seconds must be between"),
        ("60 R:waves\n" * 11, "exceeds 600 s"),
        ("2", "expected lines of seconds and parts"),
    ],
)
def test_retry_message_names_the_error(endpoint, reply, expected):
    endpoint.replies = [reply, COMPACT_REPLY]
    assert endpoint.create_planner().plan("wave").seconds == 2
    assert expected in endpoint.requests[1][0]["messages"][-1]["content"]


def test_plan_continues_from_the_starting_posture(endpoint):
    (period,) = endpoint.create_planner().plan("salute", posture="seated").periods
    assert period.phrases["left_upper_limb"] == "arm overhead"
    assert period.phrases["left_lower_limb"] == "seated on a chair"
    endpoint.replies = ["3 G:walks T:forward"]
    transition_period, walk_period = (
        endpoint.create_planner().plan("walk", posture="seated").periods
    )
    assert "rises" in transition_period.phrases["trajectory"]
    assert walk_period.seconds == 3


def test_json_request_has_a_schema_and_is_sent_only_once(endpoint):
    endpoint.replies = [JSON_REPLY]
    plans = [request_json_plan(endpoint).to_dict() for _ in range(2)]
    assert plans[0] == plans[1]
    assert plans[0]["0"] == {"left_upper_limb": "arm overhead", "seconds": 2}
    ((body, _),) = endpoint.requests
    assert body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    "first_reply", ["Sure!", JSON_REPLY[:30], '{"periods": [{"tail": "wags"}]}', 429, 500]
)
def test_invalid_reply_is_retried(endpoint, first_reply):
    endpoint.replies = [first_reply, f"```json\n{JSON_REPLY}\n```"]
    assert request_json_plan(endpoint).seconds == 2
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    ("reply", "expected_message"),
    [
        (JSON_REPLY[:30], "cut off"),
        ("No!", "no valid plan"),
        (401, "refused the key"),
        (429, "rate limit"),
        (404, "404"),
        (0.5, "in time"),
    ],
)
def test_persistent_failure_is_reported_with_key_redacted(
    endpoint, tmp_path, reply, expected_message
):
    endpoint.replies = [reply]
    with pytest.raises(PlanError, match=expected_message) as error_info:
        endpoint.create_planner(timeout=0.2 if reply == 0.5 else 20, key="secret-key").plan(
            "salute"
        )
    assert "secret-key" not in str(error_info.value)
    assert not list(tmp_path.iterdir())


def build_response(finish_reason="stop", **message):
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    "reply", [build_response(content=None, refusal="No."), build_response("content_filter")]
)
def test_refusal_is_reported_without_retry(endpoint, reply):
    endpoint.replies = [reply]
    with pytest.raises(ReplyError, match="declined"):
        endpoint.create_planner().plan("salute")
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "content",
    [
        f"<think>Say {{an arm}}.</think>{JSON_REPLY}",
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": JSON_REPLY}],
    ],
)
def test_reasoning_content_is_ignored(endpoint, content):
    endpoint.replies = [build_response(content=content)]
    assert request_json_plan(endpoint).seconds == 2
    assert set(endpoint.requests[0][0]) == {"model", "messages", "response_format", "max_tokens"}


def test_rejected_schema_is_omitted_on_retry(endpoint):
    endpoint.replies = [(400, {"error": {"message": "response_format is unavailable"}}), JSON_REPLY]
    assert request_json_plan(endpoint).seconds == 2
    assert ["response_format" in request_body for request_body, _ in endpoint.requests] == [
        True,
        False,
    ]


def test_openai_headers_are_not_sent_to_other_endpoints(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: Bearer private")
    endpoint.create_planner(key="pasted\n").plan("salute")
    assert "private" not in str(endpoint.requests)
    assert "Bearer pasted" in endpoint.requests[0][1].values()


@pytest.mark.parametrize("host", ["127.0.0.1", "me:secret@127.0.0.1"])
def test_local_endpoint_bypasses_proxy(endpoint, tmp_path, monkeypatch, host):
    with serve_mock_llm() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        LlmPlanner("any", endpoint.url.replace("127.0.0.1", host), cache=tmp_path).plan("salute")
    assert (len(endpoint.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize(
    ("url", "key"),
    [("http://localhost:port/v1", "a"), ("http://[::1/v1", "a"), ("http://localhost/v1", "é")],
)
def test_invalid_url_or_key_is_rejected(url, key):
    with pytest.raises(PlanError, match=r"address|key"):
        LlmPlanner("any", url, key)


@pytest.mark.skipif(
    "MOTIONDOOR_TEST_LLM" not in os.environ,
    reason="set MOTIONDOOR_TEST_LLM to a local server's address",
)
def test_real_server_returns_valid_plan(generator, tmp_path):
    planner = LlmPlanner("any", os.environ["MOTIONDOOR_TEST_LLM"], timeout=600, cache=tmp_path)
    plan = planner.plan("a person waves")
    assert any(period.phrases for period in plan.periods)
    assert len(generator.generate("a person waves", 2, 0, plan=plan)) == 60


def test_no_request_is_sent_unless_llm_planner_is_selected(endpoint, tmp_path):
    env = {
        "OPENAI_API_KEY": "sk-private",
        "OPENAI_ORG_ID": "org-private",
        "OPENAI_BASE_URL": endpoint.url,
    }
    env["XDG_CACHE_HOME"], env["HF_HOME"] = str(tmp_path), HF_HOME
    assert run_cli("plan", "walk", env=env).returncode == 0
    assert not endpoint.requests
    result = run_cli(
        "plan", "walk", "--planner", "llm", "--llm-url", endpoint.url, "--llm-model", "any", env=env
    )
    assert json.loads(result.stdout)["0"]["left_upper_limb"] == "arm overhead"
    assert "private" not in str(endpoint.requests)


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_empty_content_falls_back_to_the_reasoning_field(endpoint, field):
    endpoint.replies = [build_response(content="", **{field: COMPACT_REPLY})]
    assert endpoint.create_planner().plan("salute").seconds == 2
    assert len(endpoint.requests) == 1


def test_timeout_is_not_retried(endpoint):
    endpoint.replies = [20.0]
    with pytest.raises(LlmTimeoutError):
        endpoint.create_planner(timeout=1).plan("salute")
    assert len(endpoint.requests) == 1


def test_rate_limit_delay_does_not_count_towards_the_timeout(endpoint):
    assert endpoint.create_planner(timeout=1, wait_for_rate_limit=lambda: time.sleep(1.2)).plan(
        "salute"
    )


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (400, [{"error": {"message": "API key not valid"}}], "key (400: API key not valid)."),
        (401, {"error": {"message": "expired"}}, "refused the key (401: expired)."),
        (403, {"error": {"message": "unsupported region"}}, "403: unsupported region."),
        (404, {"detail": "No such route"}, "404: No such route."),
        (404, {"error": "model not found"}, "404: model not found."),
        (422, {"detail": [{"msg": "Field required"}]}, "422: Field required."),
        (404, None, "404: Not Found."),
    ],
)
def test_error_message_quotes_the_response_body(endpoint, status, body, expected):
    endpoint.replies = [(status, body)]
    with pytest.raises(LlmServiceError) as error_info:
        endpoint.create_planner().plan("salute")
    assert str(error_info.value).endswith(expected)


@pytest.mark.parametrize("body", [{"error": "Unexpected endpoint"}, "Unexpected endpoint"])
def test_response_without_a_completion_is_quoted(endpoint, body):
    endpoint.replies = [(200, body)]
    with pytest.raises(LlmServiceError, match="Unexpected endpoint"):
        endpoint.create_planner().plan("salute")


def test_connection_error_includes_its_cause(endpoint, tmp_path):
    with pytest.raises(LlmServiceError, match="SSL"):
        LlmPlanner("any", endpoint.url.replace("http:", "https:"), cache=tmp_path).plan("salute")


def test_rejected_token_limit_is_renamed_and_then_dropped(endpoint):
    error_response = (
        400,
        {"error": {"message": "'max_tokens' or 'max_completion_tokens' is too large"}},
    )
    endpoint.replies = [error_response, error_response, COMPACT_REPLY]
    endpoint.create_planner().plan("salute")
    assert [[key for key in body if "tokens" in key] for body, _ in endpoint.requests] == [
        ["max_tokens"],
        ["max_completion_tokens"],
        [],
    ]


def test_token_limit_doubles_when_reasoning_consumes_it(endpoint):
    endpoint.replies = [build_response("length", content="<think>An arm"), JSON_REPLY]
    request_json_plan(endpoint)
    assert [body["max_tokens"] for body, _ in endpoint.requests] == [4096, 8192]


def test_extra_headers_are_sent(endpoint, monkeypatch):
    monkeypatch.setenv("MOTIONDOOR_LLM_HEADERS", "anthropic-workspace-id: studio\nX-Team: rigging")
    endpoint.create_planner().plan("salute")
    assert {"studio", "rigging"} <= set(endpoint.requests[0][1].values())
    monkeypatch.setenv("MOTIONDOOR_LLM_HEADERS", "studio")
    with pytest.raises(LlmServiceError, match="Name: value"):
        endpoint.create_planner()


def test_text_completion_retries_invalid_and_truncated_replies_and_is_cached(endpoint):
    endpoint.replies = [
        build_response(content="many"),
        build_response("length", content="4"),
        build_response(content="42"),
    ]
    messages = [build_message("user", "count")]
    assert [endpoint.create_planner().complete_text(messages, int) for _ in range(2)] == [42, 42]
    assert len(endpoint.requests) == 3
    assert "response_format" not in endpoint.requests[0][0]
    assert "invalid literal" in endpoint.requests[1][0]["messages"][-1]["content"]


def test_planning_works_inside_a_running_event_loop(endpoint):
    async def request_plan():
        return endpoint.create_planner().plan("salute")

    assert asyncio.run(request_plan()).seconds == 2
