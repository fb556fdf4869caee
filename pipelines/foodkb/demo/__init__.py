"""Rounds through the real services, with replayed sources and answers."""
