"""Facts and their evidence."""
