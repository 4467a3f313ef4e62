"""The steps from a decoded frame to its detections: pyramid, first stage, second stage and augmentation."""
