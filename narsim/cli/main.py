"""The `narsim` command. It imports a command's module only once that command is to run."""

import logging
import os
import sys
from importlib import import_module

from narsim import __version__
from narsim.cli.help import COMMANDS, command_help, overview
from narsim.errors import NarSimError, printable
from narsim.llm.faults import AnswersPending
from narsim.progress import log, show


def main(argv: list[str] | None = None) -> None:
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except AnswersPending as pending:
        log.warning("%s", pending)
        sys.exit(3)
    except NarSimError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            printable(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        )
    except KeyboardInterrupt:
        log.warning("Interrupted. What was computed is cached, so the same command carries on.")
        sys.exit(130)
    finally:
        log.removeHandler(handler)


def _dispatch(arguments: list[str]) -> None:
    command, *rest = arguments or ["--help"]
    if command in ("--help", "-h", "help"):
        show(overview())
    elif command == "--version":
        show(f"narsim {__version__}")
    elif command not in COMMANDS:
        raise import_module("narsim.validation").unknown_choice("command", command, COMMANDS)
    elif {"--help", "-h"} & set(rest):
        show(command_help(command))
    else:
        _run(command, rest)


def _run(command: str, words: list[str]) -> None:
    from narsim.cli.arguments import Arguments
    from narsim.cli.config import configure, settings_as_yaml
    from narsim.features.registry import load_plugins
    from narsim.validation import listed

    module, arguments = import_module(f"narsim.cli.{command}"), Arguments.parse(words)
    if arguments.multirun and not hasattr(module, "run_sweep"):
        raise NarSimError("-m sweeps the settings of `narsim train` only.")
    runs = list(arguments.combinations()) if arguments.multirun else [("", arguments)]
    if arguments.cfg:
        show("---\n".join(settings_as_yaml(command, module.Settings, one) for _, one in runs), end="")
        return
    configured = [(name, configure(command, module.Settings, one)) for name, one in runs]
    for _, settings in configured:
        load_plugins(listed(getattr(settings, "plugins", None)))
    if arguments.multirun:
        module.run_sweep(configured)
    else:
        module.run(configured[0][1])
