compute:
  backend: auto  # onnx or torch; auto is torch on a CPU with native bf16, else onnx
  precision: auto  # fp32 or bf16
  device: cpu  # or cuda, cuda:1, mps
  threads: null  # null is every core that the process may use
