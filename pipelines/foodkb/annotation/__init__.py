"""Label Studio, consensus and agreement, for any task."""
