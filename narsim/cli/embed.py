"""`narsim embed`"""

from dataclasses import dataclass

from narsim.cli.parts import ReadsStories, resources
from narsim.data.sources import read_stories
from narsim.data.submission import vector_file
from narsim.files.atomic import check_writable
from narsim.predictor import NarSim
from narsim.progress import log, progress_bar


@dataclass(frozen=True)
class Settings(ReadsStories):
    input: str
    output: str
    checkpoint: str | list[str] | None


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.input])
    model = NarSim.load(settings.checkpoint, **resources(settings))
    stories = read_stories(settings.input, columns=settings.columns)
    with (
        vector_file(settings.output, len(stories)) as write,
        progress_bar(len(stories), "Embedding", "story") as bar,
    ):
        for vectors in model.embed_batches(stories):
            write(vectors)
            bar.update(len(vectors))
    if settings.output != "-":
        log.info("Wrote %d vectors of %d numbers to %s.", len(stories), vectors.shape[1], settings.output)
