"""The commands. Each module has a `Settings` dataclass, a `run`, and a file in `configs/`."""
