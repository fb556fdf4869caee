"""Splits, selection, metrics, promotion and the training loop, for any task."""
