"""A local ONNX model that turns text into vectors: finding it, fetching it and running it."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_MAX_TOKENS = 128
_TOKENS_A_RUN = 1024  # more is no faster, and the memory is never given back
_LARGEST_ENGLISH_VOCABULARY = 60_000
_UNRELATED = (
    "The train leaves at noon.", "She painted the fence green.", "Interest rates rose again.", "Add salt and stir.",
    "The server was restarted.", "Our cat sleeps all day.", "He won the chess match.", "Rain is due on the coast.",
)  # fmt: skip


class ModelError(Exception):
    """The model cannot be used. Search goes on by keywords."""


def locate(name: str, cache: Path) -> Path | None:
    """The model's folder, if it is on disk. Never touches the network."""
    if os.path.isabs(name):
        if not _model_file(Path(name)):
            raise ModelError(f"{name} holds no {_TOKENIZER_FILE} and model.onnx; correct QUOTH_EMBEDDER")
        return Path(name)
    with suppress(OSError, ValueError):  # remembered, because the hub's library is slow to import
        if _model_file(folder := Path(_pointer(name, cache).read_text(encoding="utf-8"))):
            return folder

    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, _TOKENIZER_FILE)
    except (OSError, ValueError) as error:
        raise ModelError(f"{name} cannot be looked up ({type(error).__name__}); correct QUOTH_EMBEDDER") from error
    if not (isinstance(found, str) and _model_file(folder := Path(found).parent)):
        return None
    with suppress(OSError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        _pointer(name, cache).write_text(str(folder), encoding="utf-8")
    return folder


def fetch(name: str) -> None:
    """Into the hub's own cache, which other programs share."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        hf_hub_download(name, _TOKENIZER_FILE)
        for file in _MODEL_FILES:
            with suppress(RemoteEntryNotFoundError):
                hf_hub_download(name, file)
                return
    except Exception as error:  # the hub passes on whatever its HTTP library raises
        raise ModelError(f"{name} could not be fetched ({type(error).__name__})") from error
    raise ModelError(f"{name} has no ONNX file; set QUOTH_EMBEDDER to a model that has one")


@lru_cache(maxsize=2)
def load(folder: Path, threads: int) -> "Embedder":
    try:
        return Embedder(folder, threads)
    except ImportError:
        raise ModelError("onnxruntime is not installed, as it has no build for this system") from None
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(
            f"the model in {folder} cannot be loaded ({str(error)[:100]}); delete or replace it"
        ) from error


class Embedder:
    def __init__(self, folder: Path, threads: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.folder = folder
        file = _model_file(folder) or folder
        definition = json.loads((folder / _TOKENIZER_FILE).read_bytes()) | {"padding": None, "truncation": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(definition)).compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self._inputs = {item.name for item in self._session.get_inputs()}
        family = (folder.parent.parent if folder.parent.name == "snapshots" else folder).name.lower()
        self._pools_first_token = "bge-" in family
        self._prefixes = ("query: ", "passage: ") if "e5-" in family else ("", "")
        self.is_multilingual = self._tokenizer.get_vocab_size() > _LARGEST_ENGLISH_VOCABULARY
        self.identity = hashlib.sha256(f"{file.resolve()} {file.stat().st_size}".encode(errors="replace")).hexdigest()[
            :12
        ]
        self._centre: Vectors | float = 0.0
        # Some models find all texts alike. Taking out what they share puts every model on one scale.
        unrelated = self.embed(_UNRELATED)
        if np.median(unrelated @ unrelated.T) > 0.3:
            self._centre = unrelated.mean(axis=0)
        self.dimensions: int = unrelated.shape[1]

    def embed(self, texts: Sequence[str], *, is_question: bool = False) -> Vectors:
        """A unit vector for each of at least one text."""
        encoded = [self._tokenizer.encode(self._prefixes[not is_question] + text[:1000]).ids for text in texts]
        tokens = [ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]] for ids in encoded]
        order = sorted(range(len(tokens)), key=lambda index: -len(tokens[index]))
        runs, start = [], 0
        while start < len(order):
            longest = max(len(tokens[order[start]]), 1)
            batch = [i for i in order[start : start + _TOKENS_A_RUN // longest] if len(tokens[i]) >= 0.7 * longest - 8]
            runs.append(self._run([tokens[index] for index in batch], longest))
            start += len(batch)
        return _unit(_unit(np.concatenate(runs)[np.argsort(order)]) - self._centre)

    def _run(self, batch: Sequence[Sequence[int]], length: int) -> Vectors:
        ids, mask = (np.zeros((len(batch), length), np.int64) for _ in range(2))
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states: Vectors = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        if states.ndim == 2:  # the model pools by itself
            return states
        pooled: Vectors = (
            states[:, 0] if self._pools_first_token else (states * mask[:, :, None].astype(np.float32)).sum(axis=1)
        )
        return pooled


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-9))
    return unit


def _model_file(folder: Path) -> Path | None:
    files = (folder / name for name in _MODEL_FILES)
    return next(filter(os.path.isfile, files), None) if os.path.isfile(folder / _TOKENIZER_FILE) else None


def _pointer(name: str, cache: Path) -> Path:
    return cache / f"model-{name.replace('/', '--')}"
