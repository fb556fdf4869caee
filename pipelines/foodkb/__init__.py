"""foodkb builds a food-composition knowledge base from the scientific literature."""

import os

# Set before any of these libraries is imported, here or in a child process.
os.environ.update(
    DVC_NO_ANALYTICS="1",
    GX_ANALYTICS_ENABLED="false",
    HF_HUB_DISABLE_TELEMETRY="1",
)
