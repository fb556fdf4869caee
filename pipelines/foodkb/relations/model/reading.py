"""Sentences, read by the frozen network. No training changes them, so each is read only once."""

import shutil
import tempfile
from collections.abc import Sequence

import torch
from torch import Tensor

from foodkb.learning.training import runs
from foodkb.relations.model.encoding import text
from foodkb.relations.model.network import Network
from foodkb.relations.model.packing import pack

MOST_BYTES = 8 * 2**30  # about 3,000 sentences for the base model

Sentence = tuple[int, ...]


class Reader:
    """It keeps sentences in a temporary file, which the system caches as memory allows."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._places: dict[Sentence, tuple[int, torch.Size]] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lasts as long as the reader)
        free = shutil.disk_usage(tempfile.gettempdir()).free
        # A GPU reads a sentence again sooner than it is sent one.
        self._room = 0 if network.hardware.is_gpu else min(MOST_BYTES, free // 4)

    def __call__(self, sentences: Sequence[Sentence], keep: bool) -> list[Tensor]:
        """Each sentence's keys and values. `keep` says that they will be asked for again."""
        hardware, distinct = self.network.hardware, dict.fromkeys(sentences)
        found = {each: self._fetch(each) for each in distinct if each in self._places}
        for run in runs(
            (each for each in distinct if each not in found), len, hardware.batch_tokens
        ):
            read = self.network.read(pack([text(each) for each in run], hardware))
            for sentence, own in zip(run, read.split([len(each) for each in run], 2), strict=True):
                found[sentence] = own
                if keep and own.nbytes <= self._room:
                    self._keep(sentence, own)
        return [found[each] for each in sentences]

    def _keep(self, sentence: Sentence, read: Tensor) -> None:
        start = self._file.seek(0, 2)
        self._room -= self._file.write(read.contiguous().numpy().data)
        self._places[sentence] = start, read.shape

    def _fetch(self, sentence: Sentence) -> Tensor:
        start, shape = self._places[sentence]
        read = torch.empty(shape, dtype=torch.float16)
        self._file.seek(start)
        self._file.readinto(read.numpy().data)
        return read
