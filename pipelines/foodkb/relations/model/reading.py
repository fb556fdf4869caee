"""Texts as the frozen network reads them. No training changes that, so each is read only once."""

import shutil
import tempfile
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from foodkb.learning.hardware import Hardware
from foodkb.learning.training import runs
from foodkb.relations.model.encoding import text
from foodkb.relations.model.packing import Batch, pack

MOST_BYTES = 4 * 2**30  # for a base model, 30,000 marked pairs

Tokens = tuple[int, ...]


class Reader:
    """It keeps texts in a temporary file, which the system caches as memory allows."""

    def __init__(self, read: Callable[[Batch], Tensor], hardware: Hardware) -> None:
        """`read` gives [..., token, width] in half precision."""
        self._read, self._hardware = read, hardware
        self._places: dict[Tokens, tuple[int, torch.Size]] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lasts as long as the reader)
        free = shutil.disk_usage(tempfile.gettempdir()).free
        # A GPU reads a text again sooner than it is sent one.
        self._room = 0 if hardware.is_gpu else min(MOST_BYTES, free // 4)

    def __call__(self, texts: Sequence[Tokens], keep: bool) -> list[Tensor]:
        """`keep` says that they will be asked for again."""
        distinct = dict.fromkeys(texts)
        found = {each: self._fetch(each) for each in distinct if each in self._places}
        unread = [each for each in distinct if each not in found]
        for run in runs(unread, len, self._hardware.batch_tokens):
            read = self._read(pack([text(each) for each in run], self._hardware))
            for tokens, own in zip(run, read.split([len(each) for each in run], -2), strict=True):
                found[tokens] = own
                if keep and own.nbytes <= self._room:
                    self._keep(tokens, own)
        return [found[each] for each in texts]

    def _keep(self, tokens: Tokens, read: Tensor) -> None:
        start = self._file.seek(0, 2)
        self._room -= self._file.write(read.contiguous().numpy().data)
        self._places[tokens] = start, read.shape

    def _fetch(self, tokens: Tokens) -> Tensor:
        start, shape = self._places[tokens]
        read = torch.empty(shape, dtype=torch.float16)
        self._file.seek(start)
        self._file.readinto(read.numpy().data)
        return read
