"""Any Hugging Face encoder, opened through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoTokenizer
from transformers.utils import logging

from foodkb.learning.base_models import fetch, local_folder, unfetched
from foodkb.params import ModelParams


def open_encoder(model: ModelParams, kind: Any, **settings: Any) -> tuple[ModelParams, Any, Any]:
    """`model` with its base pinned, its tokenizer, and its network as the auto class `kind`."""
    if folder := local_folder(model.base):
        name, revision = str(folder), None
    else:
        name, revision = model.base, fetch(model.base, model.revision, "config.json").parent.name
    source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        with quiet():
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
            network = kind.from_pretrained(name, dtype=torch.float32, **source, **settings)
    except (OSError, ValueError, SafetensorError) as error:
        raise unfetched(name, error) from error
    return model.model_copy(update={"base": name, "revision": revision}), tokenizer, network


@contextmanager
def quiet() -> Iterator[None]:
    """transformers reports the new classifier as a fault, and draws bars into logs."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
