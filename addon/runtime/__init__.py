"""ONNX Runtime: loading it safely, choosing a device, and running graphs there."""
