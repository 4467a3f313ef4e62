"""ONNX Runtime sessions, devices, batches and memory."""
