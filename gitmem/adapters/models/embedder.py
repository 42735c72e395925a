"""The local embedding model. Only `download` uses the network, and only `reindex` calls it."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitmem.base import files
from gitmem.base.errors import ModelError
from gitmem.base.paths import WEIGHTS

_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_NEEDED = ("tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("config.json", "special_tokens_map.json", _POOLING, _PROMPTS)
_UNRELATED = ("Retry the webhook", "Tulips flower in spring", "She sold her violin", "The tide is low")
_BATCH = 4  # larger ones are no faster on a CPU, and hold more memory


def download(name: str) -> Path:
    """Return the model's folder: the one named, or else its copy in the hub's lasting cache."""
    if (folder := Path(name).expanduser()).is_dir() or name.startswith(("/", ".", "~")):
        if not any((folder / file).is_file() for file in WEIGHTS):
            raise ModelError(
                f"{folder} has no {' or '.join(WEIGHTS)}; set MB_SEMANTIC_MODEL to a model's folder"
            )
        return folder.resolve()
    from huggingface_hub import hf_hub_download

    failures: list[Exception] = []

    def fetch(file: str) -> str | None:
        try:
            return hf_hub_download(name, file)
        except (OSError, ValueError) as error:
            failures.append(error)
            return None

    if not (all(paths := [fetch(file) for file in _NEEDED]) and any(map(fetch, WEIGHTS))):
        raise ModelError(
            f"cannot download the model {name!r} ({str(failures[0]).strip().splitlines()[0][:160]}). "
            "MB_SEMANTIC_MODEL takes a folder, or a hub model with ONNX weights; keyword search still works"
        )
    for file in _OPTIONAL:
        fetch(file)
    return Path(str(paths[0])).parent


class Embedder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        first_token = files.read_state(folder / _POOLING).get("pooling_mode_cls_token")
        self._prompts = files.read_state(folder / _PROMPTS).get("prompts") or {}
        name = f"gitmem/{os.urandom(4).hex()}"
        try:
            TextEmbedding.add_custom_model(
                name,
                PoolingType.CLS if first_token else PoolingType.MEAN,
                normalization=True,
                sources=ModelSource(hf=name),
                dim=0,
                model_file=next((file for file in WEIGHTS if (folder / file).is_file()), WEIGHTS[0]),
            )
            self._model = TextEmbedding(
                name, str(folder), threads, specific_model_path=str(folder), local_files_only=True
            )
        except Exception as error:  # ONNX Runtime and the tokenizer raise types of their own
            raise ModelError(f"cannot load the model in {folder} ({error}); run `git mem reindex`") from error
        # Some models give any two texts a cosine of 0.7.
        self.unrelated = float(np.mean(self.passages(_UNRELATED[1:]) @ self.query(_UNRELATED[0])))

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        prompt = self._prompts.get("document") or self._prompts.get("passage") or ""
        return np.array(list(self._model.embed([prompt + text for text in texts], _BATCH)), np.float32)

    def query(self, text: str) -> NDArray[np.float32]:
        (vector,) = self._model.embed([self._prompts.get("query", "") + text])
        return np.asarray(vector, np.float32)
