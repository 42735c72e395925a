"""The local embedding model. It never uses the network."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitmem.adapters.models.hub import POOLING, PROMPTS
from gitmem.base import faults, files
from gitmem.base.errors import ModelError
from gitmem.base.paths import WEIGHTS

_UNRELATED = ("Retry the webhook", "Tulips flower in spring", "She sold her violin", "The tide is low")
_BATCH = 4  # larger ones are no faster on a CPU, and hold more memory


def check_runtime() -> None:
    """Raise ModelError unless the libraries that run a model load on this machine."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    try:
        import fastembed  # noqa: F401
    except (ImportError, OSError) as error:
        raise ModelError(
            f"search by meaning needs fastembed and ONNX Runtime, which do not load here ({error}); "
            "keyword search still works. ONNX Runtime has builds for Python 3.11 to 3.14 on Linux with glibc "
            "and on recent Macs. Install gitmem with such a Python or, if this is one, "
            f"{faults.how_to_install('fastembed')}"
        ) from error


class Embedder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        check_runtime()
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        first_token = files.read_state(folder / POOLING).get("pooling_mode_cls_token")
        self._prompts = files.read_state(folder / PROMPTS).get("prompts") or {}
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
