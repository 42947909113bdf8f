"""What training prints when it is done."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from narsim.cli.parts import AsksJudge
from narsim.metrics import accuracy_in_words
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import Ranker
from narsim.validation import listed


def summary(checkpoint: Checkpoint) -> str:
    training, metrics = checkpoint.training, checkpoint.metrics
    skipped = f"; {training['skipped']} bad rows skipped" if training["skipped"] else ""
    lines = [f"Trained on {training['triples']} triples ({', '.join(training['data'])}){skipped}."]
    if training["example"]:
        lines.append(f"{training['note']} These figures say nothing about real stories.")
    lines.append(f"Weights: {_weights(checkpoint.ranker)}")
    if "cv" in metrics:
        lines.append(f"Cross-validated accuracy: {accuracy_in_words(metrics['cv'])}")
        shares = ", ".join(f"{below}: {share:.0%}" for below, share in metrics["routed"].items())
        lines.append(f"Share that cascade.below would send to a judge: {shares}")
    else:
        lines.append("One triple is too few to cross-validate.")
    if checkpoint.fusion:
        lines.append(f"Weights with votes: {_weights(checkpoint.fusion.ranker)}")
    if "cv_with_votes" in metrics:
        lines.append(f"Cross-validated accuracy with votes: {accuracy_in_words(metrics['cv_with_votes'])}")
    if "val" in metrics:
        alone = " without votes" * bool(checkpoint.fusion)
        lines.append(f"Accuracy on {training['validation']}{alone}: {accuracy_in_words(metrics['val'])}")
    return "\n".join(lines)


def ranking(results: Sequence[tuple[str, Checkpoint]]) -> str:
    """A sweep's runs, in the order given."""
    lines = ["Ranked by cross-validated AUC:"]
    for place, (name, checkpoint) in enumerate(results, 1):
        metrics = checkpoint.metrics.get("cv")
        accuracy = accuracy_in_words(metrics) if metrics else "too few triples"
        lines.append(f"{place:3}  {accuracy}  {name}  {checkpoint.folder}")
    return "\n".join(lines)


def predict_command(settings: AsksJudge, checkpoint: Checkpoint) -> str:
    command = ["python", "predict.py"] if Path(sys.argv[0]).name == "train.py" else ["narsim", "predict"]
    command += [f"checkpoint={checkpoint.folder}", "input=test", "output=submission.zip"]
    if plugins := listed(settings.plugins):
        command.append(f"plugins=[{','.join(plugins)}]")
    if settings.cache.dir:
        command.append(f"cache.dir={settings.cache.dir}")
    if files := listed(settings.cards.file):
        command.append(f"cards.file={files[0]}" if len(files) == 1 else f"cards.file=[{','.join(files)}]")
    if settings.cascade.enabled or (checkpoint.needs_cards and not files):
        judge = settings.judge
        is_server = judge.backend == "openai"
        command.append(f"judge.base_url={judge.endpoint}" if is_server else f"judge.backend={judge.backend}")
        command += [f"judge.batch_dir={judge.batch_dir}"] if judge.batch_dir else []
        command += [f"judge.model={judge.model}", *["cascade.enabled=true"] * settings.cascade.enabled]
    return f"Saved to {checkpoint.folder}. Predict with:\n  {shlex.join(command)}"


def _weights(ranker: Ranker) -> str:
    return ", ".join(f"{name} {term.weight:.3f}" for name, term in ranker.items())
