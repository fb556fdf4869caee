"""The git + DVC repository that holds all of a task's data."""
