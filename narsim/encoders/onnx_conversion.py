"""Convert a model to ONNX once, in a process of its own so that PyTorch's memory is given back."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from narsim import __version__
from narsim.encoders.network import ModelKind
from narsim.encoders.settings import ModelSpec
from narsim.errors import NarSimError, first_line
from narsim.files.derived import checksum
from narsim.files.scratch import scratch_file
from narsim.paths import PACKAGE, user_cache
from narsim.progress import log

FORMAT = 2
_CHECKSUMS, _FAILURE = "checksums.json", "failure.json"
_UNCONVERTIBLE = 3  # the process's exit status when the fault is the model's, not the machine's


class ConversionError(Exception):
    """The model has no working ONNX form."""


def converted_folder(kind: ModelKind, spec: ModelSpec, int8: bool = False) -> Path:
    name = f"{Path(spec.name).name}-{kind}-{spec.identity()}{'-int8' if int8 else ''}-v{FORMAT}"
    return user_cache() / "models" / name


def ensure_converted(kind: ModelKind, spec: ModelSpec, folder: Path, int8: bool) -> None:
    """Convert, unless the folder holds an undamaged conversion or a failure. The caller holds its lock."""
    with suppress(OSError, ValueError, KeyError):
        if (folder / _CHECKSUMS).read_bytes() == _checksums(folder):
            return
    with suppress(OSError, ValueError, KeyError):
        failure = json.loads((folder / _FAILURE).read_bytes())
        if failure["versions"] == _versions():
            raise ConversionError(f"{failure['cause']}; delete {folder} to try again")
    if (folder / _CHECKSUMS).exists():
        log.warning("The converted model in %s is damaged.", folder)
    _convert(kind, spec.pinned(), folder, int8)


def record_failure(folder: Path, cause: str) -> ConversionError:
    """The conversion is not tried again until a library that takes part in it changes."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / _FAILURE).write_text(json.dumps({"cause": cause, "versions": _versions()}))
    return ConversionError(cause)


def _versions() -> list[str]:
    libraries = ("torch", "transformers", "sentence-transformers", "onnx", "onnxruntime")
    return [__version__, *map(version, libraries)]


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.glob("[!.]*") if path.name != _CHECKSUMS)
    return json.dumps({path.name: checksum(path) for path in files}).encode()


def _convert(kind: ModelKind, spec: ModelSpec, folder: Path, int8: bool) -> None:
    with scratch_file(folder.parent) as converted:
        log.info("Converting %s for this CPU. This happens once.", spec.name)
        converted.mkdir()
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps([kind, asdict(spec), int8]), converted],
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as child:
            assert child.stderr
            lines = child.stderr.read().strip().splitlines()
            status = child.wait()
        if status == _UNCONVERTIBLE:
            raise record_failure(folder, lines[-1])
        if status:
            raise ConversionError(lines[-1] if lines and status > 0 else "the conversion was killed")
        (converted / _CHECKSUMS).write_bytes(_checksums(converted))
        shutil.rmtree(folder, ignore_errors=True)
        converted.rename(folder)


def _end_with_parent(scratch: Path) -> None:
    """Standard input is a pipe from the parent, so it closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _child(request: str, folder: Path) -> None:
    kind, spec, int8 = json.loads(request)
    threading.Thread(target=_end_with_parent, args=[folder.parent], daemon=True).start()
    from narsim.encoders.onnx_export import Unconvertible, export

    try:
        export(kind, ModelSpec(**spec), folder, int8)
    except Unconvertible as error:
        sys.stderr.write(f"\n{first_line(error)}\n")
        os._exit(_UNCONVERTIBLE)
    except NarSimError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _child(sys.argv[1], Path(sys.argv[2]))
