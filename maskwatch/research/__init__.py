"""Labels, evaluation and training."""
