"""The `titles` task: research objects in the titles of papers."""
