"""Write narsim/text/lexicons: the Duluth paper's seed words, expanded with VerbNet 3, and common words.

    pip install lemminflect
    python scripts/build_lexicons.py NLTK_DATA/corpora/verbnet3

A seed brings in the VerbNet class of its narrative sense ("kill" as murder, not as killing time).
A member stays only if at least half of its classes are among those chosen for the list, which keeps
"move" and "try" out of the emotions. Checkpoints record a digest of the lists, so retrain after a change.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from lemminflect import getAllInflections, getAllInflectionsOOV

PACKAGE = Path(__file__).parent.parent / "narsim"
SEEDS = {
    "event": "kill, die, attack, leave, arrive, fight, escape, lose, win, discover, decide, confront, "
    "confess, betray, save",
    "outcome": "because, therefore, suddenly, finally, as a result, after that, no longer, never again, "
    "decided to, decides to, decide to",
    "emotion": "love, hate, fear, panic, hope, despair, joy, anger, grief, shock, relief, terror, excitement",
}
CLASSES = {
    "event": "murder-42.1 die-42.4 leave-51.2 escape-51.1 battle-36.4 succeed-74 discover-84 settle-36.1.2 "
    "confront-98 confess-37.10",
    "outcome": "result-27.2 engender-27.1",
    "emotion": "admire-31.2 amuse-31.1 marvel-31.3 long-32.2",
}


def read_verbnet(folder: Path) -> dict[str, set[str]]:
    """The top-level classes of each verb."""
    classes = defaultdict(set)
    for path in folder.glob("*.xml"):
        root = ElementTree.parse(path).getroot()
        for member in root.iter("MEMBER"):
            classes[member.attrib["name"]].add(root.attrib["ID"])
    return classes


def expand(name: str, verbnet: dict[str, set[str]]) -> Iterable[str]:
    chosen = set(CLASSES[name].split())
    if unknown := chosen - set().union(*verbnet.values()):
        sys.exit(f"This is not VerbNet 3: it lacks {', '.join(sorted(unknown))}")
    for verb, classes in verbnet.items():
        if 2 * len(classes & chosen) >= len(classes):
            yield forms(re.sub("[_-]", " ", verb), known_verb=True)
    for seed in SEEDS[name].split(", "):
        yield seed if name == "outcome" else forms(seed, known_verb=False)


def forms(phrase: str, known_verb: bool) -> str:
    head, *rest = phrase.split()
    table = getAllInflections(head, "VERB") or (getAllInflectionsOOV(head, "VERB") if known_verb else {})
    inflected = sorted({form for spellings in table.values() for form in spellings} - {head})
    return ", ".join(" ".join([form, *rest]) for form in [head, *inflected])


def common_words() -> Iterable[str]:
    """Words that the bundled story groups write in lower case more often than as a name."""
    lower, capitalised = Counter(), Counter()
    for path in (PACKAGE / "data/bundled/groups").glob("*.jsonl"):
        for line in path.read_text(encoding="utf-8").splitlines():
            for arc in json.loads(line)["arcs"]:
                text = " ".join([*arc["stories"], arc["theme"], arc["course"], arc["outcome"]])
                lower.update(re.findall(r"\b[a-z]+\b", text))
                capitalised.update(word.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", text))
    return (word for word, count in lower.items() if count > capitalised[word])


def write(name: str, source: str, lines: Iterable[str]) -> None:
    header = f"# Written by scripts/build_lexicons.py from {source}."
    text = "\n".join([header, *sorted(set(lines))]) + "\n"
    (PACKAGE / f"text/lexicons/{name}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    verbs = read_verbnet(Path(sys.argv[1]))
    for list_name in SEEDS:
        write(list_name, "seed words and VerbNet 3; see NOTICE", expand(list_name, verbs))
    write("common", "the model-written story groups", common_words())
