"""Ids that come from content, so that the same thing has the same id in every workspace."""

from hashlib import blake2b


def content_id(*parts: object) -> str:
    """Twenty hex digits that depend on the parts and on nothing else."""
    return blake2b("\x1f".join(map(str, parts)).encode(), digest_size=10).hexdigest()
