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
    if folder := local_folder(name):
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise FoodkbError(
                f"The base model in {folder} lacks {', '.join(missing)}: save it there with "
                "transformers' save_pretrained, or correct model.base in params.yaml."
            )
        return Base(str(folder), None, folder)
    # The cache names a folder by its commit, so a branch cannot move between one file and the next.
    folder = fetch(name, revision, FILES[0]).parent
    for file in FILES[1:]:
        fetch(name, folder.name, file)
    return Base(name, folder.name, folder)


def local_folder(name: str) -> Path | None:
    """The folder that the name means, or None for a name on the hub."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder.resolve()
    if folder.is_absolute() or name.startswith("."):
        raise FoodkbError(
            f"The base model's folder {folder} does not exist: put it back, or correct "
            "model.base in params.yaml."
        )
    return None


def fetch(name: str, revision: str | None, file: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the hub's client has no one class for its failures
        raise unfetched(name, error) from error


def unfetched(name: str, error: Exception) -> FoodkbError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
    return FoodkbError(
        f"The base model {name} could not be loaded ({cause}): check that Hugging Face can be "
        "reached and that its name and revision under `model` in params.yaml are right, or name a "
        "folder that holds the model."
    )
