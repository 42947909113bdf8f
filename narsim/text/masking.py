"""Replace names and drop years and nationalities, so that cast and setting count for less.

A rule on capital letters does this with no model, in well under a millisecond a story.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from narsim.text.lexicon import word_list
from narsim.text.sentences import split_sentences

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-Ž][^\W\d_]*(?:-[^\W\d_]+|'[A-Z][^\W\d_]+){0,3}"
_PARTICLE = r"(?:de la|van der|de|del|della|di|da|du|von|van|le|la|bin|ibn) "
_RUN = re.compile(rf"(?<!\w)(?:d'|al-|el-)?{_CAPITALISED}(?: (?:{_PARTICLE}|d')?{_CAPITALISED}){{0,6}}")
_ABBREVIATION = re.compile(
    r"\b(Mr|Mrs|Ms|Dr|Prof|St|Lt|Col|Capt|Sgt|Gen|Rev|Mme|Mlle|Jr|Sr|[A-HJ-Z]|(?<=\.)I)\."
)
_ACTOR = re.compile(rf" ?\((?:(?:played|voiced) by )?{_RUN.pattern}\)")
_YEAR = re.compile(
    r"(?:\b(?:[Ii]n|of|[Dd]uring|[Aa]round) (?:the )?(?:year |early |late |mid-)?)?"
    r"\b(?:1\d{3}|20\d\d)s?\b(?:[-–]\d{2,4}\b)?,?"
)
_UNIT = (
    r"(?:dollar|pound|euro|franc|mark|ro?uble|peso|rupee|crown|mile|(?:kilo)?met(?:re|er)|ton|acre|year|day)s?"
    r"|yen|yuan|lire|foot|feet|km|kg|strong"
)
_PLURAL = r"(?!(?:was|has|his|its|this|thus|does|sees)\b)[a-z]{2,}[^\Wsu]s|men|women|people|children|sheep"
_DATED = "".join(rf"(?<!\b{word} )" for word in ("in", "during", "the", "by", "since", "until", "from"))
_QUANTITY = re.compile(
    rf"(?:[$£€¥]|\d\.)\d{{4}}\b|\b\d{{4}}(?:\.\d|[ -](?:{_UNIT})\b)|(?i:{_DATED})\b\d{{4}} (?:{_PLURAL})\b"
)
_AFTER_ADVERB = re.compile(r",? (?:he|she|they|it|by)\b|, (?:the|[A-Z])")
_NOUN_FOLLOWS = re.compile(r" (?!(?:who|and|in|is|are|to|with|named)\b)\w")
_BEFORE_PLACE = re.compile(
    r"\b(?:[Ii]n|[Aa]t|near|outside|across|(?:town|city|village|island) of)(?: the)? $"
)
_BEFORE_NOUN = re.compile(r"\b(?:[Aa]n?|[Tt]he|young|old|two|of|wealthy|small) $")
_KEPT = {"I", "II", "God", "Christmas", "Earth", "Nazi", "Nazis", "Jewish", "Jews", "Christian", "Catholic"}
_KEPT |= {"World", "War", "TV", "FBI", "CIA", "KGB", "Gestapo", "Mafia", "Hollywood", "Broadway", "Muslim"}
_PREPOSITIONS = {"in", "at", "near", "from", "on", "the"}
_HONORIFICS = {"Mr", "Mrs", "Ms", "Dr", "St", "Mme", "Mlle", "Miss", "Sir", "Don", "Madame", "Jr", "Sr"}


@dataclass(frozen=True)
class Masked:
    """A story's sentences as written and, position for position, masked."""

    original: tuple[str, ...]
    sentences: tuple[str, ...]


@lru_cache(maxsize=2048)
def mask(text: str, keep_quantities: bool = False) -> Masked:
    """People become "someone" and places "somewhere". Actors' names in brackets go.

    Release 1.0 took the number in "1500 dollars" for a year, and its checkpoints still do.
    """
    original = _whole_sentences(text)
    prepared = [_ABBREVIATION.sub(r"\1", _ACTOR.sub("", sentence)) for sentence in original]
    if text.isupper():
        prepared = [sentence.lower() for sentence in prepared]
    cast = _Cast(prepared)
    year = _unless_quantity if keep_quantities else ""
    masked = [_tidy(_YEAR.sub(year, _RUN.sub(cast.replace, sentence))) for sentence in prepared]
    return Masked(tuple(original), tuple(new or old for new, old in zip(masked, original, strict=True)))


def unmasked(text: str) -> Masked:
    """The story as written, in the Duluth paper's sentences."""
    sentences = tuple(split_sentences(text))
    return Masked(sentences, sentences)


def _unless_quantity(year: re.Match[str]) -> str:
    nearby = _QUANTITY.finditer(year.string, max(0, year.start() - 2), year.end() + 30)
    return year[0] if any(quantity.start() < year.end() for quantity in nearby) else ""


def _whole_sentences(text: str) -> list[str]:
    """The regex sentences, joined again where the stop belonged to a title or an initial."""
    groups: list[list[str]] = []
    for piece in split_sentences(text):
        if groups and _ends_in_abbreviation(groups[-1][-1]):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [" ".join(group) for group in groups]


def _ends_in_abbreviation(piece: str) -> bool:
    return any(match.end() == len(piece) for match in _ABBREVIATION.finditer(piece, max(0, len(piece) - 6)))


class _Cast:
    """What a story's capitalised words are, going by how the whole story uses them."""

    def __init__(self, sentences: list[str]) -> None:
        runs = [run for sentence in sentences for run in _RUN.finditer(sentence)]
        self.lower_case = {word for sentence in sentences for word in re.findall(r"\b[a-z]+", sentence)}
        self.bare_names = {run[0] for run in runs if not _opens(run) and not _follows(_BEFORE_NOUN, run)}
        self.places = {run[0] for run in runs if _follows(_BEFORE_PLACE, run)}
        self.places -= {run[0] for run in runs if _opens(run) or run.string.startswith("'s", run.end())}
        self.mentions = Counter(word for run in runs for word in run[0].split())

    def replace(self, run: re.Match[str]) -> str:
        words = run[0].split()
        if self._is_place(run):
            opening = words[:1] if _opens(run) and words[0].lower() in _PREPOSITIONS else []
            return " ".join([*opening, "somewhere"])
        kept = []
        while words and (_is_nationality(words[0]) or self._is_ordinary(words[0], run)):
            word = words.pop(0)
            kept.append(_without_nationality(word, run) if _is_nationality(word) else word)
        if not _HONORIFICS.issuperset(words):
            words = ["somewhere" if kept in (["In"], ["At"]) else "someone"]
        return " ".join([*kept, *words])

    def _is_place(self, run: re.Match[str]) -> bool:
        words = run[0].lower().split()
        if not word_list("place").isdisjoint(words):
            return True
        unknown = words[-1] not in word_list("common") and not _is_nationality(words[-1])
        return run[0] in self.places and unknown and run[0].split()[-1] not in _KEPT

    def _is_ordinary(self, word: str, run: re.Match[str]) -> bool:
        """Whether a capitalised word is no name: "King", or "Later" at the start of a sentence."""
        if word in _KEPT:
            return True
        if word in self.bare_names:
            return False
        stem = word.lower().split("-")[0]
        if stem in word_list("common") or stem in self.lower_case:
            return True
        if not (_opens(run) and run[0].startswith(word)) or self.mentions[word] > 1:
            return False
        inflected = len(stem) > 6 and stem.endswith(("ly", "ing", "ed", "ers"))
        return inflected or _AFTER_ADVERB.match(run.string, run.start() + len(word)) is not None


def _is_nationality(word: str) -> bool:
    stem = word.lower().split("-")[0]
    return not word_list("nationality").isdisjoint({stem, stem.removesuffix("s"), stem.removesuffix("man")})


def _without_nationality(word: str, run: re.Match[str]) -> str:
    """An adjective goes; "the Germans" and "an Englishman" need a noun in their place."""
    if word.lower().split("-")[0] not in word_list("nationality"):
        return "people" if word.endswith("s") else "man"
    modifies = not run[0].endswith(word) or _NOUN_FOLLOWS.match(run.string, run.end())
    return "" if modifies else "person"


def _opens(run: re.Match[str]) -> bool:
    return run.start() == 0 or run.string[run.start() - 1] == '"'


def _follows(pattern: re.Pattern[str], run: re.Match[str]) -> bool:
    return pattern.search(run.string, max(0, run.start() - 20), run.start()) is not None


def _tidy(sentence: str) -> str:
    return re.sub(
        r" (?=[,.;])|,(?= ?\.)|\b[Tt]he (?=somewhere)", "", " ".join(sentence.replace("()", "").split())
    )
