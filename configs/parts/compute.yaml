compute:
  backend: auto  # onnx or torch; auto is torch for bf16 and off the CPU, else onnx
  precision: auto  # fp32, bf16 or int8; auto is int8 for an encoder with heads, else bf16 if native, else fp32
  device: cpu  # or cuda, cuda:1, mps
  threads: null  # null is every core that the process may use
