"""How a judge polls, as a checkpoint remembers it: vote weights suit only the polling they were fitted on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from narsim.errors import NarSimError
from narsim.judge.polls import POLLS
from narsim.judge.settings import PROMPTS, CascadeSettings, JudgeSettings


class Recalled(NamedTuple):
    judge: JudgeSettings
    cascade: CascadeSettings
    contradicted: list[str]  # remembered values that the user overrode, such as "cascade.votes=3"


def polling_record(judge: JudgeSettings, cascade: CascadeSettings) -> dict[str, Any]:
    """Ready for JSON: the mode, the prompt's name or own text, and the counts that this mode reads."""
    prompt = {"prompt_text": judge.instructions} if judge.instructions else {"prompt": judge.prompt}
    return {
        "mode": judge.mode,
        **prompt,
        **{name: getattr(cascade, name) for name in POLLS[judge.mode].reads},
    }


def recall_polling(record: Mapping[str, Any], judge: JudgeSettings, cascade: CascadeSettings) -> Recalled:
    """The settings, with the record's values wherever the user gave none. It may hold just the mode.

    A record comes from a checkpoint, so it can set nothing else, and cannot name a file to be sent.
    """
    mode = JudgeSettings(mode=record.get("mode", "")).mode
    prompt = {name: record[name] for name in ("prompt", "prompt_text") if name in record}
    counts = {name: record[name] for name in POLLS[mode].reads if name in record}
    if record.keys() - {"mode", *prompt, *counts} or prompt.get("prompt", PROMPTS[0]) not in PROMPTS:
        raise NarSimError("The record of how its judge was polled has an entry that narsim does not know.")
    if "mode" in judge.given and judge.mode != mode:  # the rest belongs to that mode
        return Recalled(judge, cascade, [f"judge.mode={mode}"])

    own_prompt = "prompt" in judge.given or judge.prompt_text is not None
    judge = judge.with_defaults(mode=mode, **({} if own_prompt else prompt))
    cascade = cascade.with_defaults(**counts)
    now = polling_record(judge, cascade)
    contradicted = [_as_typed(name, value) for name, value in record.items() if now.get(name) != value]
    return Recalled(judge, cascade, contradicted)


def _as_typed(name: str, value: Any) -> str:
    if name == "prompt_text":
        return "a judge.prompt of its own"
    return f"{'judge' if name == 'prompt' else 'cascade'}.{name}={value}"
