"""Find a base model's files: in a folder, in the Hugging Face cache, or on the hub."""

import os
from dataclasses import dataclass
from pathlib import Path

from foodkb.errors import FoodkbError

FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Base:
    name: str  # on the hub, or an absolute path
    revision: str | None  # a commit; None for a folder
    folder: Path


def find_base(name: str, revision: str | None) -> Base:
    """The base model on disk. Once a pinned revision is cached, this needs no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise FoodkbError(
                f"The base model in {folder} lacks {', '.join(missing)}: save it there with "
                "transformers' save_pretrained, or correct model.base in params.yaml."
            )
        return Base(str(folder.resolve()), None, folder.resolve())
    if folder.is_absolute() or name.startswith("."):
        raise FoodkbError(
            f"The base model's folder {folder} does not exist: put it back, or correct "
            "model.base in params.yaml."
        )
    return _fetch(name, revision)


def _fetch(name: str, revision: str | None) -> Base:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        for file in FILES:
            folder = Path(hf_hub_download(name, file, revision=revision)).parent
            revision = folder.name  # the commit, so that a branch cannot move between files
    except Exception as error:  # the hub's client has no one class for its failures
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
        raise FoodkbError(
            f"The base model {name} could not be fetched from Hugging Face ({cause}): check the "
            "network and model.base and model.revision in params.yaml, or name a folder that "
            "holds the model."
        ) from error
    return Base(name, revision, folder)
