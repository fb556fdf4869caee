"""Training and scoring as jobs that need no workspace, so that they run here or in a pod."""
