"""The `narsim` command. It imports a command's module only once that command is to run."""

import logging
import os
import re
import sys
from importlib import import_module

from narsim import __version__
from narsim.errors import NarSimError
from narsim.llm.faults import AnswersPending
from narsim.paths import shipped

COMMANDS = {
    "predict": "say which candidate is closer, for each triple of a file",
    "train": "fit the ranker on labelled triples; -m sweeps over values such as ranker.epochs=5,10",
    "evaluate": "score a checkpoint or prediction files, and write a report",
    "embed": "write one vector for each story",
    "search": "find the narratively closest stories of a corpus",
    "tune": "fine-tune the encoder on story groups or triples",
    "benchmark": "compare a design with the default one",
    "reproduce": "run the two papers' experiments, and narsim's own",
    "data": "download and verify the official splits",
    "cache": "show the cache's size, or clear its vectors",
    "votes": "export or import the judge's stored votes",
}


def main(argv: list[str] | None = None) -> None:
    log, handler = logging.getLogger("narsim"), logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except AnswersPending as pending:
        print(pending, file=sys.stderr)
        sys.exit(3)
    except NarSimError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. What was computed is cached, so the same command carries on.", file=sys.stderr)
        sys.exit(130)
    finally:
        log.removeHandler(handler)


def _dispatch(arguments: list[str]) -> None:
    command, *rest = arguments or ["--help"]
    if command in ("--help", "-h", "help"):
        print(_overview())
    elif command == "--version":
        print(f"narsim {__version__}")
    elif command not in COMMANDS:
        raise import_module("narsim.validation").unknown("command", command, COMMANDS)
    elif {"--help", "-h"} & set(rest):
        print(_help(command))
    else:
        _run(command, rest)


def _run(command: str, arguments: list[str]) -> None:
    from narsim.cli.config import configure, sweep

    module = import_module(f"narsim.cli.{command}")
    overrides = [argument for argument in arguments if argument not in ("-m", "--multirun")]
    if overrides == arguments:
        module.run(configure(command, module.Settings, overrides))
    elif hasattr(module, "run_sweep"):
        module.run_sweep(sweep(command, module.Settings, overrides))
    else:
        raise NarSimError("-m sweeps the settings of `narsim train` only.")


def _overview() -> str:
    rows = [f"  {name:10} {summary}" for name, summary in COMMANDS.items()]
    closing = "`narsim COMMAND --help` lists a command's settings."
    return "\n".join(["usage: narsim COMMAND [setting=value ...]", "", *rows, "", closing])


def _help(command: str) -> str:
    """The command's config files as they stand, comments and all."""
    configs = shipped("configs")
    text = (configs / f"{command}.yaml").read_text(encoding="utf-8")
    parts = [part for listed in re.findall(r"parts@_global_: \[(.*)\]", text) for part in listed.split(", ")]
    groups = re.findall(r"- (\w+): \w+", text)
    presets = [
        f"{group}={'|'.join(sorted(path.stem for path in (configs / group).glob('*.yaml')))}\n"
        for group in groups
        if group != "features" or "features: null" not in text
    ]
    files = [f"parts/{part}" for part in parts] + ["trainer/default"] * ("trainer" in groups)
    files += ["runtime/local"] * ("runtime" in groups)
    settings = [re.sub(r"(?s)\Adefaults:.*?\n\n", "", text)]
    settings += [(configs / f"{name}.yaml").read_text(encoding="utf-8") for name in files]
    return (
        f"usage: narsim {command} [setting=value ...]\n{COMMANDS[command]}\n\n"
        + "".join(["Presets:\n", *presets, "\n"] if presets else [])
        + "Settings, typed as in cache.dir=DIR:\n"
        + "".join(settings).replace("# @package _global_\n", "").rstrip()
    )
