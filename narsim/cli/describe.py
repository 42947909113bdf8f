"""`narsim describe`"""

from dataclasses import dataclass

from narsim.cli.parts import OneByOne, load_reader, reporting_usage
from narsim.data.sources import read_stories
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl
from narsim.progress import log, progress_bar, show
from narsim.validation import listed


@dataclass(frozen=True)
class Settings(OneByOne):
    input: str
    output: str


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.input, *listed(settings.cards.file)])
    stories, model = read_stories(settings.input, columns=settings.columns), load_reader(settings)
    if settings.dry_run:
        show(model.estimate_cards(stories))
        return
    with (
        reporting_usage(model.usage),
        atomic_file(settings.output) as file,
        progress_bar(len(stories), "Describing", "story") as bar,
    ):
        for story, card in model.stream_cards(stories):
            fields = (
                card.as_row() if card else dict.fromkeys(("theme", "course", "outcome")) | {"fallback": True}
            )
            write_jsonl(file, ({} if story.id is None else {"id": story.id}) | {"text": story.text} | fields)
            bar.update()
    if settings.output != "-":
        log.info("Wrote %d cards to %s.", len(stories), settings.output)
