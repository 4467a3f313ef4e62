"""What calls the pipeline's steps: threads in one process, or Celery."""
