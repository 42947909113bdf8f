"""`narsim embed`"""

from dataclasses import dataclass

from narsim.batches import batched
from narsim.cli.parts import Encoding
from narsim.data.readers import StoryFile
from narsim.data.submission import vector_file
from narsim.files.atomic import check_writable
from narsim.model.catalogue import open_checkpoint
from narsim.model.embedding import embed
from narsim.progress import log, progress_bar


@dataclass(frozen=True)
class Settings(Encoding):
    input: str
    output: str
    checkpoint: str | None


def run(settings: Settings) -> None:
    check_writable([settings.output], [settings.input])
    checkpoint, encoders = open_checkpoint(settings.checkpoint), settings.encoders()
    stories = StoryFile(settings.input, columns=settings.columns)
    with (
        vector_file(settings.output, len(stories)) as write,
        progress_bar(len(stories), "Embedding", "story") as bar,
    ):
        for batch in batched(stories, encoders.batch_size):
            vectors = embed([story.text for story in batch], checkpoint, encoders)
            write(vectors)
            bar.update(len(batch))
    if settings.output != "-":
        log.info("Wrote %d vectors of %d numbers to %s.", len(stories), vectors.shape[1], settings.output)
