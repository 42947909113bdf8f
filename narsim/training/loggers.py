"""Where a run's curves and results go: CSV files, or Weights & Biases."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from narsim.data.triple import Triple
from narsim.model.ranker import sigmoid
from narsim.paths import expand
from narsim.progress import log


@dataclass(frozen=True)
class LoggerSettings:
    name: Literal["csv", "wandb", "none"]
    project: str = "narsim"
    entity: str | None = None
    stories: bool = False


@contextmanager
def run_logger(settings: LoggerSettings, folder: Path, name: str, config: dict[str, Any]) -> Iterator[Any]:
    """A Lightning logger, or False. A wandb run is always finished, or it would swallow the next."""
    from lightning.pytorch.loggers import CSVLogger, WandbLogger

    if settings.name != "wandb":
        yield settings.name == "csv" and CSVLogger(folder, name="logs")
        return
    import wandb

    folder.mkdir(parents=True, exist_ok=True)
    mode: Any = os.environ.get("WANDB_MODE") or ("online" if logged_in() else "offline")
    quiet = wandb.Settings(silent=True, console="off", x_disable_meta=True, x_disable_stats=True)
    with wandb.init(  # no metadata: it holds the command line, and a URL there may hold a key
        project=settings.project,
        entity=settings.entity,
        name=name or None,
        dir=folder.absolute(),  # its service process has another working folder
        config=config,
        mode=mode,
        settings=quiet,
    ) as run:
        log.info("wandb is %s: %s", mode, run.url if mode == "online" else Path(run.dir).parent)
        yield WandbLogger(experiment=run)


def logged_in() -> bool:
    """Whether wandb has a key. Asking wandb itself could prompt for one."""
    import netrc
    from urllib.parse import urlsplit

    if os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE"):
        return True
    host = urlsplit(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")).netloc
    for path in filter(None, [os.environ.get("NETRC"), "~/.netrc", "~/_netrc"]):
        try:
            return host in netrc.netrc(expand(path)).hosts
        except (OSError, netrc.NetrcParseError):
            continue
    return False


def log_results(logger: Any, metrics: Mapping[str, Any]) -> None:
    """The closing figures, as `cv/accuracy`, `val/auc` and so on."""
    flat: dict[str, float] = {}
    for group, values in metrics.items():
        for key, value in values.items():
            ends = (
                dict(zip(("_low", "_high"), value, strict=True)) if isinstance(value, list) else {"": value}
            )
            flat |= {f"{group}/{key}{end}": number for end, number in ends.items()}
    if logger:
        logger.log_metrics(flat)
        logger.save()


def log_stories(logger: Any, triples: Sequence[Triple], held_out: np.ndarray) -> None:
    probabilities = sigmoid(held_out[0]).tolist() if len(held_out) else [None] * len(triples)
    rows = [[*t.stories, t.label, p] for t, p in zip(triples, probabilities, strict=True)]
    logger.log_table("triples", columns=["anchor", "a", "b", "label", "cv_probability"], data=rows)
