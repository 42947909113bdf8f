"""What `--help` prints. It imports nothing heavy."""

import re

from narsim.paths import shipped

COMMANDS = {
    "predict": "say which candidate is closer, for each triple of a file",
    "train": "fit the ranker on labelled triples; -m sweeps over values such as ranker.epochs=5,10",
    "evaluate": "score a checkpoint or prediction files, and write a report",
    "embed": "write one vector for each story",
    "similarity": "say how alike two stories are, and why",
    "search": "find the narratively closest stories of a corpus",
    "pairs": "list the most alike pairs of a corpus, or between two",
    "atlas": "write one page with a map of a corpus, to browse without narsim",
    "describe": "write each story's card: its theme, course, outcome, ending and motifs",
    "tune": "fine-tune the encoder on story groups or triples",
    "benchmark": "compare a design with the default one",
    "reproduce": "run the two papers' experiments, and narsim's own",
    "data": "download and verify the official splits",
    "cache": "show the cache's size, or clear its vectors",
    "votes": "export or import the LLM's stored votes and cards",
}


def overview() -> str:
    rows = [f"  {name:10} {summary}" for name, summary in COMMANDS.items()]
    closing = "`narsim COMMAND --help` lists a command's settings."
    return "\n".join(["usage: narsim COMMAND [setting=value ...]", "", *rows, "", closing])


def command_help(command: str) -> str:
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
        + "Flags:\n--config-dir DIR  a folder of your own presets\n--cfg job  print the settings and stop\n\n"
        + "Settings, typed as in cache.dir=DIR:\n"
        + "".join(settings).replace("# @package _global_\n", "").rstrip()
    )
