"""Tokenization, and the first download, against a mock hub on the loopback interface."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from factories import run_cli
from motiondoor.errors import ModelError
from motiondoor.inference import text_backbone

pytestmark = pytest.mark.model
CLS_ID, SEP_ID = 101, 102


@pytest.fixture
def hub_url():
    """Serves the backbone at its pinned revision only, and answers 418 to any other path."""
    prefix = f"/{text_backbone.REPOSITORY}/resolve/{text_backbone.REVISION}/"
    file_names = (text_backbone.NETWORK_FILE, text_backbone.TOKENIZER_FILE)
    paths = text_backbone.find_backbone_files()
    content_by_url_path = {
        prefix + name: path.read_bytes() for name, path in zip(file_names, paths, strict=True)
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = content_by_url_path.get(self.path, b"")
            self.send_response(200 if content else 418)
            self.send_header("X-Repo-Commit", text_backbone.REVISION)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content_by_url_path.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def generate_with_empty_cache(directory, endpoint, **variables):
    environment = {
        "HF_ENDPOINT": endpoint,
        "HF_HUB_CACHE": str(directory / "cache"),
        "HF_HUB_OFFLINE": "0",
        text_backbone.DIRECTORY_VARIABLE: "",
    }
    return run_cli("generate", "walk", "-o", directory / "walk.bvh", env=environment | variables)


def test_encode_text_adds_special_tokens_and_truncates():
    model = text_backbone.TextBackbone()
    assert model.encode_text("A person walks") == [CLS_ID, 1037, 2711, 7365, SEP_ID]
    token_ids = model.encode_text("walk " * 500)
    assert (len(token_ids), token_ids[0], token_ids[-1]) == (
        text_backbone.MAX_TOKENS,
        CLS_ID,
        SEP_ID,
    )


def test_download_uses_pinned_revision_and_caps_timeouts(hub_url, tmp_path):
    timeouts = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), "1500000000")
    result = generate_with_empty_cache(tmp_path, hub_url, **timeouts)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "walk.bvh").read_text().startswith("HIERARCHY")


def test_failed_download_reports_its_cause(hub_url, tmp_path):
    result = generate_with_empty_cache(tmp_path, f"{hub_url}/missing")
    assert result.returncode != 0
    assert "418" in result.stderr.splitlines()[-1]


def test_corrupt_backbone_reports_its_cause(tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in (text_backbone.NETWORK_FILE, text_backbone.TOKENIZER_FILE):
        (tmp_path / name).write_text("corrupt")
    with pytest.raises(ModelError, match=r"Cannot load the text backbone in .* \(\w+: .+\)"):
        text_backbone.TextBackbone(tmp_path)
