"""Settings, the pipeline's steps, and their two runners."""
