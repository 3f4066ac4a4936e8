"""From a torch model to ONNX graphs that sherpa-onnx and kasr both run."""
