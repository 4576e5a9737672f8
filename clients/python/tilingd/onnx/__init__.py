"""The command `python -m tilingd.onnx`, which plans a model's nodes. Its modules are internal."""
