"""From a file of stories with cards to heads that work with no LLM."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from narsim import NarSim
from narsim.cards.card import Card
from narsim.cli.main import main
from narsim.encoders.adapter import shipped_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.heads import heads_of
from narsim.encoders.settings import Compute, ModelSpec
from narsim.features.alignment import Alignment
from narsim.features.head import HeadVector
from narsim.features.story import StoryVector
from narsim.features.vector import unit
from narsim.text.masking import mask
from narsim.training.tuning.encoder import TunableEncoder
from narsim.training.tuning.heads import TrainedHead
from narsim.training.tuning.module import CardDistiller
from narsim.training.tuning.teacher import TaughtWords
from tests.support import E5, MINILM, ROOT, manifest, write_rows

TORCH = Compute(backend="torch", precision="fp32")
PEOPLE = ["baker", "sailor", "queen", "miner", "doctor", "thief", "farmer", "pilot"]
BEGINNINGS = {"revenge": "swears to punish an old enemy", "treasure": "sets out to dig for buried gold"}
ENDS = {"happy": "All goes well, and there is a feast.", "tragic": "It all fails, and everyone dies."}
TUNE = ["tune", f"encoder.name={MINILM}", "compute.backend=torch", "logger=none", "tuning.layers=1"]
TUNE += ["tuning.batch_size=8", "tuning.epochs=4"]
HEADS = [f"features.{part}_head={{kind:head,part:{part},prior:1}}" for part in ("theme", "outcome", "ending")]


def rows(people):
    return [
        {"text": f"A {one} {aim}. {end}", "theme": aim, "outcome": end, "ending": ending, "motifs": [motif]}
        for one in people
        for motif, aim in BEGINNINGS.items()
        for ending, end in ENDS.items()
    ]


@pytest.fixture(scope="module")
def tuned(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    write_rows(folder / "cards.jsonl", rows(PEOPLE))
    main([*TUNE, f"data.train={folder}/cards.jsonl", f"output={folder}/a.safetensors"])
    return folder


def test_heads_describe_new_stories_and_serve_aspects(narsim, tuned, few):
    design = [f"data.train={few}", "experiment=fast-1.0", "compute.backend=torch", *HEADS]
    narsim(*TUNE, "tuning.epochs=8", f"data.train={tuned}/cards.jsonl", "output=a.safetensors")
    narsim("train", *design, f"encoder.name={MINILM}", "encoder.adapter=a.safetensors", "output=m")
    unseen = rows(["painter"])
    texts = [row["text"] for row in unseen]
    cards = NarSim.load("m", compute=TORCH).describe(texts)
    assert cards == [Card(ending=row["ending"], motifs=tuple(row["motifs"])) for row in unseen]
    verdict = NarSim.load("m", compute=TORCH).compare(*texts[:3])  # A has the anchor's theme, and B its end
    assert (verdict.aspects["theme"], verdict.aspects["outcome"]) == ("A", "B")

    narsim("train", *design, f"encoder.name={E5}", "output=plain")
    assert "head" not in {one["kind"] for one in manifest("plain")["features"]}


def test_only_the_parts_that_the_cards_have_get_a_head(tuned):
    spec = ModelSpec(MINILM, adapter=str(tuned / "a.safetensors"))
    assert heads_of(spec).keys() == {"theme", "outcome", "ending", "motifs"}


def test_an_interrupted_run_resumes_to_the_same_adapter(narsim, tuned, monkeypatch):
    step, seen = CardDistiller.training_step, []

    def failing_once(self, batch, index):
        seen.append(self.global_step)
        if len(seen) == 13:
            raise OSError(5, "Input/output error")
        return step(self, batch, index)

    monkeypatch.setattr(CardDistiller, "training_step", failing_once)
    command = [*TUNE, f"data.train={tuned}/cards.jsonl", "output=a.safetensors"]
    assert "resume=a.unfinished.ckpt" in narsim(*command, fails=True).err
    assert (
        "another tuning.epochs"
        in narsim(*command, "resume=a.unfinished.ckpt", "tuning.epochs=9", fails=True).err
    )
    narsim(*command, "resume=a.unfinished.ckpt")
    assert seen[13:] == list(range(10, 16))
    whole = load_file(tuned / "a.safetensors")
    for name, array in load_file("a.safetensors").items():
        assert np.allclose(array, whole[name], atol=2e-3), name
    assert not Path("a.unfinished.ckpt").exists()


def test_an_exported_head_gives_the_outputs_of_training(encoders, tmp_path):
    texts = [("A king rules well.", "His son betrays him.", "He dies."), ("It rains.",)]
    head = TrainedHead(torch.zeros(3, 384), pace=1).eval()
    for parameter in (*head.parameters(), head.mean):
        torch.nn.init.normal_(parameter, std=0.1, generator=torch.Generator().manual_seed(0))
    trained = head(TunableEncoder(ModelSpec(MINILM), 1, 4, encoders)(texts)).detach().numpy()
    read = Encoders(tmp_path, TORCH).read(ModelSpec(MINILM), texts)
    assert np.array([head.export()(read[text]) for text in texts]) == pytest.approx(trained, abs=0.005)


def test_an_adapter_of_format_2_opens_whole(tmp_path):
    spec = ModelSpec(MINILM, adapter=str(ROOT / "tests/fixtures/adapter-v2.safetensors"))
    unseen = rows(["clerk"])
    cards = HeadVector(spec, part="ending").tags([row["text"] for row in unseen], Encoders(tmp_path, TORCH))
    assert [(card.ending, card.motifs[0]) for card in cards] == [(r["ending"], *r["motifs"]) for r in unseen]


def test_a_student_comes_to_rank_stories_as_its_teacher_does(narsim, tuned, few, tmp_path):
    """This teacher looks only at how stories end, which the student's cards do not tell."""
    stories = [row["text"] for row in rows(PEOPLE)]
    write_rows("themes.jsonl", [{"text": row["text"], "motifs": row["motifs"]} for row in rows(PEOPLE)])
    only_endings = ["~features.story", "~features.alignment", "~features.length", HEADS[2], "ranker.epochs=0"]
    encoder = [f"encoder.name={MINILM}", f"encoder.adapter={tuned}/a.safetensors", "compute.backend=torch"]
    narsim("train", f"data.train={few}", "experiment=fast-1.0", *only_endings, *encoder, "output=teacher")
    gaps = []
    for teacher in ("null", "teacher"):
        narsim(*TUNE, "data.train=themes.jsonl", f"teacher={teacher}", f"output={teacher}.safetensors")
        feature = StoryVector(ModelSpec(MINILM, adapter=f"{teacher}.safetensors"))
        anchor, same_aim, same_end = np.concatenate(feature.views(stories[:3], Encoders(tmp_path, TORCH)))
        gaps.append(anchor @ same_end - anchor @ same_aim)
    assert gaps[1] > gaps[0] + 0.05


def test_a_student_comes_to_align_words_as_its_teacher_does(narsim, example, few, tmp_path):
    """Unlike its teacher, this student reads a prefix before each story."""
    stories = [story for triple in example[:8] for story in triple.stories]
    write_rows("ends.jsonl", [{"text": story, "ending": "open"} for story in stories])
    narsim("train", f"data.train={few}", "experiment=fast", "output=with")
    narsim("train", f"data.train={few}", "experiment=fast", "~features.alignment", "output=without")

    def cosines(spec):
        feature = Alignment(spec.pinned(), keep_quantities=True)
        states = unit(feature.encode(stories[:1], Encoders(tmp_path, TORCH))[0].token_states)
        return np.corrcoef(states - states.mean(axis=0))

    taught, errors = cosines(ModelSpec(MINILM, adapter=shipped_adapter(MINILM))), []
    command = [*TUNE, "data.train=ends.jsonl", f"encoder.name={E5}", "tuning.learning_rate=0.01"]
    for teacher in ("without", "with"):
        narsim(*command, f"teacher={teacher}", f"output={teacher}.safetensors")
        errors.append(np.abs(cosines(ModelSpec(E5, adapter=f"{teacher}.safetensors")) - taught).mean())
    assert errors[1] < 0.97 * errors[0]


@pytest.mark.parametrize(("student", "most"), [(MINILM, 0.01), (E5, 0.3)])
def test_a_student_is_taught_each_word_by_the_same_word(example, tmp_path, student, most):
    spec, encoders = ModelSpec(student).pinned(), Encoders(tmp_path, TORCH)
    texts = [mask(story).sentences for triple in example[:4] for story in triple.stories]
    words = TaughtWords(ModelSpec(MINILM).pinned(), texts, spec, encoders)
    assert words.loss(texts[:3], TunableEncoder(spec, 1, 4, encoders)(texts[:3])) < most


def test_with_no_layers_only_the_heads_learn(narsim, tuned, tmp_path):
    other = {"happy": "tragic", "tragic": "happy"}
    write_rows("ends.jsonl", [{"text": row["text"], "ending": other[row["ending"]]} for row in rows(PEOPLE)])
    command = [*TUNE, "data.train=ends.jsonl", "tuning.layers=0", "output=b.safetensors"]
    assert "only heads learn" in narsim(*command, "tuning.head_weight=0", fails=True).err
    narsim(*command, f"encoder.adapter={tuned}/a.safetensors", "tuning.learning_rate=0.02")
    before, after = load_file(tuned / "a.safetensors"), load_file("b.safetensors")
    assert before.keys() == after.keys()
    assert all((before[name] == after[name]).all() for name in before if "ending" not in name)
    unseen, head = rows(["clerk"]), HeadVector(ModelSpec(MINILM, adapter="b.safetensors"), part="ending")
    cards = head.tags([row["text"] for row in unseen], Encoders(tmp_path, TORCH))
    assert [card.ending for card in cards] == [other[row["ending"]] for row in unseen]


def test_a_plain_encoder_can_get_heads_alone(narsim, tuned, few):
    narsim(*TUNE, f"data.train={tuned}/cards.jsonl", "tuning.layers=0", "output=a.safetensors")
    narsim("train", f"data.train={few}", "experiment=fast", "encoder.adapter=a.safetensors", "output=m")
    assert NarSim.load("m").describe([rows(["clerk"])[0]["text"]])[0].motifs[0] == "revenge"


def test_tuning_goes_on_from_an_adapter_and_keeps_its_other_heads(narsim, tuned):
    write_rows("ends.jsonl", [{"text": row["text"], "ending": row["ending"]} for row in rows(PEOPLE[:2])])
    command = [
        *TUNE,
        "data.train=ends.jsonl",
        f"encoder.adapter={tuned}/a.safetensors",
        "output=b.safetensors",
    ]
    assert "other values of tuning.layers or tuning.rank" in narsim(*command, "tuning.rank=2", fails=True).err
    narsim(*command, "tuning.learning_rate=1e-5")
    before, after = load_file(tuned / "a.safetensors"), load_file("b.safetensors")
    assert before.keys() == after.keys()
    assert all(np.allclose(before[name], after[name], atol=5e-3) for name in before)
    changed = {
        name.split(".")[1]
        for name in before
        if name.startswith("heads") and (before[name] != after[name]).any()
    }
    assert changed == {"ending"}
