"""Where a run's curves and results go: CSV files, TensorBoard or Weights & Biases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.model.ranker import sigmoid
from narsim.progress import log
from narsim.validation import build


@dataclass(frozen=True)
class LoggerSettings:
    name: Literal["csv", "tensorboard", "wandb", "none"]
    project: str = "narsim"
    entity: str | None = None
    stories: bool = False


def checked_logger(logger: Any) -> Any:
    """A name becomes its settings. Settings, or a Lightning logger, stay as they are."""
    if not logger or isinstance(logger, str):
        logger = build(LoggerSettings, {"name": logger or "none"}, "logger")
    if logger == LoggerSettings("tensorboard") and not find_spec("tensorboard"):
        raise NarSimError("logger=tensorboard needs the tensorboard extra: pip install '.[tensorboard]'")
    return logger


@contextmanager
def run_logger(settings: Any, folder: Path, name: str, config: dict[str, Any]) -> Iterator[Any]:
    """A Lightning logger that has been told the run's `config`, or False."""
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

    if not isinstance(settings, LoggerSettings):
        logger = settings
    elif settings.name == "wandb":
        with _wandb(settings, folder, name, config) as logger:
            yield logger
        return
    elif settings.name == "tensorboard":
        logger = TensorBoardLogger(folder, name="logs", default_hp_metric=False)
    else:
        logger = settings.name == "csv" and CSVLogger(folder, name="logs")
    if logger:
        logger.log_hyperparams(config)
    yield logger


@contextmanager
def _wandb(settings: LoggerSettings, folder: Path, name: str, config: dict[str, Any]) -> Iterator[Any]:
    """The run is always finished, or it would swallow the next."""
    import wandb
    from lightning.pytorch.loggers import WandbLogger

    folder.mkdir(parents=True, exist_ok=True)
    would_prompt = wandb.setup().settings.mode == "online" and not wandb.login(prompt=False, verify=False)
    quiet = wandb.Settings(silent=True, console="off", x_disable_meta=True, x_disable_stats=True)
    with wandb.init(  # no metadata: it holds the command line, and a URL there may hold a key
        project=settings.project,
        entity=settings.entity,
        name=name or None,
        dir=folder.absolute(),  # its service process has another working folder
        config=config,
        mode="offline" if would_prompt else None,
        settings=quiet,
    ) as run:
        log.info("wandb is %s: %s", run.settings.mode, run.url or Path(run.dir).parent)
        yield WandbLogger(experiment=run)


def log_results(logger: Any, metrics: Mapping[str, Any], step: int) -> None:
    """The closing figures, as `cv/accuracy`, `val/auc` and so on."""
    flat: dict[str, float] = {}
    for group, values in metrics.items():
        for key, value in values.items():
            ends = (
                dict(zip(("_low", "_high"), value, strict=True)) if isinstance(value, list) else {"": value}
            )
            flat |= {f"{group}/{key}{end}": number for end, number in ends.items()}
    if logger:
        logger.log_metrics(flat, step)
        logger.finalize("success")


def log_stories(logger: Any, triples: Sequence[Triple], held_out: np.ndarray) -> None:
    probabilities = sigmoid(held_out[0]).tolist() if len(held_out) else [None] * len(triples)
    rows = [[*t.stories, t.label, p] for t, p in zip(triples, probabilities, strict=True)]
    logger.log_table("triples", columns=["anchor", "a", "b", "label", "cv_probability"], data=rows)
