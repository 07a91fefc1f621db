"""The frozen language model whose token features the text encoder reads."""

import hashlib
import logging
import os
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from motiondoor.arrays import Array
from motiondoor.errors import ModelError
from motiondoor.inference.onnx_session import open_session

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
NETWORK_FILE, TOKENIZER_FILE = "onnx/model_quantized.onnx", "tokenizer.json"
DIRECTORY_VARIABLE = "MOTIONDOOR_BACKBONE"
FEATURE_WIDTH = 384
MAX_TOKENS = 96
MAX_TIMEOUT_SECONDS = 600

_SUFFIX_TOKENS = ("##s", "##es", "##ed", "##ing", "##ly")
_logger = logging.getLogger(__name__)


class TextBackbone:
    def __init__(
        self, directory: str | Path | None = None, expected_hash: str | None = None
    ) -> None:
        network_path, tokenizer_path = find_backbone_files(directory)
        self.directory = tokenizer_path.parent
        self.hash = hashlib.sha256(
            network_path.read_bytes() + tokenizer_path.read_bytes()
        ).hexdigest()
        if expected_hash not in (None, self.hash):
            raise ModelError(
                f"The text backbone in {tokenizer_path.parent} is not the one this model was "
                "trained with."
            )
        try:
            tokenizer_definition = Tokenizer.from_file(str(tokenizer_path))
            tokenizer_definition.padding = None
            tokenizer_definition.truncation = Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer_definition.compile()
            self._session = open_session(network_path)
        except Exception as error:  # neither library has a base class for its exceptions
            raise ModelError(
                f"Cannot load the text backbone in {self.directory} ({_format_cause(error)})."
            ) from error

    def encode_text(self, text: str) -> list[int]:
        """Return at most MAX_TOKENS token ids, with the leading CLS and the trailing SEP."""
        return list(self._tokenizer.encode(text).ids)

    def is_in_vocabulary(self, word: str) -> bool:
        """Return whether `word` is one token, or one token and an inflectional suffix."""
        subwords = self._tokenizer.tokenize(word, add_special_tokens=False)
        return len(subwords) == 1 or (
            len(subwords) == 2 and subwords[1] in _SUFFIX_TOKENS and len(subwords[0]) > 2
        )

    def compute_features(self, text: str) -> Array:
        """Return (tokens, FEATURE_WIDTH) features. A batch would share its int8 scales."""
        token_ids = np.array([self.encode_text(text)], np.int64)
        inputs = {
            "input_ids": token_ids,
            "attention_mask": np.ones_like(token_ids),
            "token_type_ids": 0 * token_ids,
        }
        return self._session.run(None, inputs)[0][0]


def find_backbone_files(directory: str | Path | None = None) -> tuple[Path, Path]:
    """Return the network's and the tokenizer's paths, in `directory` or in the hub's cache."""
    directory = directory or os.environ.get(DIRECTORY_VARIABLE)
    if not directory:
        return download_hub_file(NETWORK_FILE), download_hub_file(TOKENIZER_FILE)
    network_path, tokenizer_path = Path(directory, NETWORK_FILE), Path(directory, TOKENIZER_FILE)
    if not (network_path.is_file() and tokenizer_path.is_file()):
        raise ModelError(
            f"The backbone directory {directory} needs {NETWORK_FILE} and {TOKENIZER_FILE} "
            f"from {REPOSITORY}."
        )
    return network_path, tokenizer_path


def download_hub_file(name: str, repository: str = REPOSITORY, revision: str = REVISION) -> Path:
    """Return the path of `name` in `repository` at `revision`, downloading it unless cached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    cached_path = try_to_load_from_cache(repository, name, revision=revision)
    if isinstance(cached_path, str):
        return Path(cached_path)
    _logger.warning("Downloading %s from huggingface.co/%s. This happens once.", name, repository)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # A timeout above 2**31 ms overflows in the socket selector. These constants come from
    # environment variables, and take precedence over the arguments of hf_hub_download.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)
    try:
        return Path(hf_hub_download(repository, name, revision=revision, token=False))
    except Exception as error:  # the hub's client has no base class for its exceptions
        raise ModelError(
            f"Cannot download the text backbone {repository} ({_format_cause(error)}); "
            f"to work offline, set {DIRECTORY_VARIABLE} to a directory that contains it."
        ) from error


def _format_cause(error: BaseException) -> str:
    """Return the type and message, on one line, of the innermost exception that `error` wraps."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}"
