"""Runs an entailment model on the CPU. The only code that touches torch and transformers."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from groundspan_core.errors import GroundspanError, MissingExtraError

Pair = tuple[str, str]
"""A premise, and the claim that it may entail."""

_MOST_TOKENS = 512
_BATCH_TOKENS = 1024
_ENTAILED = ("entail", "support", "consistent")
_CONTRADICTED = ("contradict", "refute")


@dataclass(frozen=True)
class Inference:
    entailed: float
    contradicted: float
    """0 from a model that has no such label."""
    state: Sequence[float]
    """The mean hidden state of the claim's tokens in the upper layers, where they have read the premise."""


class EntailmentModel:
    """Any sequence classifier with a label for entailment. It runs no code that comes with the model."""

    def __init__(self, name: str) -> None:
        try:
            # By name, so that the types check the same with and without the extra.
            self._torch, transformers = import_module("torch"), import_module("transformers")
        except ModuleNotFoundError:
            raise MissingExtraError("The model tier", "model") from None
        self.name = name
        folder = Path(name).expanduser()
        if not folder.is_dir() and (folder.exists() or folder.is_absolute() or name.startswith(".")):
            raise GroundspanError(f"{name}: there is no such folder of a model")
        source = str(folder) if folder.is_dir() else name
        try:
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            self._entailed, self._contradicted = _columns(name, config.id2label)
            with _quiet(transformers):
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
                self._model = transformers.AutoModelForSequenceClassification.from_pretrained(
                    source, dtype=self._precision(), trust_remote_code=False
                ).eval()
        except GroundspanError:
            raise
        except Exception as error:  # The hub, the file formats and each architecture raise their own kinds.
            cause = str(error).strip().partition("\n")[0]
            raise GroundspanError(f"The model {name} can't be loaded: {cause}") from None
        self.digest = self._digest()
        """Tells these weights from others of the same name, and knows them under another."""
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        self._lock = threading.Lock()

    def infer(self, pairs: Sequence[Pair]) -> list[Inference]:
        """Pairs of like length are run together, which wastes the least on padding."""
        with self._lock, self._torch.inference_mode():
            lengths = [len(self._encode([pair])["input_ids"][0]) for pair in pairs]
            made: dict[int, Inference] = {}
            for batch in _batches(lengths):
                made.update(zip(batch, self._run([pairs[at] for at in batch]), strict=True))
        return [made[at] for at in range(len(pairs))]

    def _run(self, pairs: Sequence[Pair]) -> Iterator[Inference]:
        inputs = self._encode(pairs)
        outputs = self._model(**inputs, output_hidden_states=True)
        layers = outputs.get("hidden_states") or outputs.decoder_hidden_states
        upper = self._torch.stack(_upper(layers)).float().mean(0)
        for row, chances in enumerate(outputs.logits.float().softmax(-1).tolist()):
            own = [at for at, side in enumerate(inputs.sequence_ids(row)) if side == 1] or [0]
            contradicted = 0.0 if self._contradicted is None else chances[self._contradicted]
            yield Inference(chances[self._entailed], contradicted, upper[row, own].mean(0).tolist())

    def _encode(self, pairs: Sequence[Pair]) -> Any:
        # The tokenizer refuses half a surrogate pair.
        sides = [
            [text.encode(errors="replace").decode() for text in side] for side in zip(*pairs, strict=True)
        ]
        return self._tokenizer(
            *sides,
            padding=True,
            truncation=True,
            max_length=self._most_tokens,
            split_special_tokens=True,  # "[SEP]" in a trace is text
            return_tensors="pt",
        )

    def _precision(self) -> Any:
        """bfloat16 is twice as fast where the CPU has it, and far slower where it doesn't."""
        capabilities: dict[str, Any] = getattr(self._torch.cpu, "get_capabilities", dict)()
        fast = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
        return self._torch.bfloat16 if fast else self._torch.float32

    def _digest(self) -> str:
        """From a sample of every tensor, rounded so that the precision in use makes no difference."""
        samples = [
            weights.flatten()[:: weights.numel() // 64 + 1].to(self._torch.bfloat16).tolist()
            for weights in self._model.parameters()
        ]
        return sha256(repr(sorted(samples)).encode()).hexdigest()[:16]


load_model = cache(EntailmentModel)
"""One copy of a model serves every tier that names it."""


def _columns(name: str, labels: dict[int, str]) -> tuple[int, int | None]:
    entailed, contradicted = (
        next((column for column, label in labels.items() if label.lower().startswith(stems)), None)
        for stems in (_ENTAILED, _CONTRADICTED)
    )
    if entailed is None or len(labels) < 2:
        raise GroundspanError(
            f"The model {name} has no label for entailment; its labels are {', '.join(labels.values())}. "
            "If one of them means that, call it entailment under id2label in its config.json."
        )
    return entailed, contradicted


def _upper(layers: Sequence[Any]) -> Sequence[Any]:
    """Three near the top, further apart in a deep model. The last serves only the classifier's own token."""
    stride = max(1, (len(layers) - 1) // 12)
    return layers[-1 - 3 * stride : -1 : stride]


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


@contextmanager
def _quiet(transformers: Any) -> Iterator[None]:
    """Hides the bar for reading the weights, and leaves the host's setting as it was."""
    logging = transformers.utils.logging
    hook = logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
