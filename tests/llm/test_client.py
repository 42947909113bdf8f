"""A kind of answer that is no vote, asked for in dependent rounds."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from narsim.encoders.settings import Compute
from narsim.errors import NarSimError
from narsim.llm.client import LLM
from narsim.llm.export import export_answers, import_answers
from narsim.llm.faults import AnswersPending
from narsim.llm.prompts import tagged_chat
from narsim.llm.replies import json_form
from narsim.llm.settings import LLMSettings
from tests.servers import SMALL_MODEL, answer_batch


class Note(BaseModel):
    gist: str
    mood: Literal["glad", "sad"]
    tags: Annotated[list[Literal["sea", "sea-war", "love"]], Field(min_length=2)]
    words: Annotated[list[str], Field(max_length=2)]
    stars: Annotated[int, Field(ge=1, le=12)]


EXAMPLE = {"gist": "A wreck.", "mood": "sad", "tags": ["sea", "love"], "words": [], "stars": 3}
NOTE = json_form("note", Note, {"a ship sinks": EXAMPLE}, expected_tokens=6, least_tokens=400)
FORMS = {"note": NOTE}


def give_up(position, reason):
    raise NarSimError(f"{position}: {reason}")


def notes(llm, texts, rounds=2):
    async def job(text, ask):
        for _ in range(rounds):
            (note,) = await ask([llm.request(NOTE, tagged_chat("Note it.", {"text": text}, "As JSON."))])
            text = note["gist"]
        return note

    return llm.run(job, texts, give_up, "Noting", "text")


def louder(call):
    return EXAMPLE | {"gist": call.body["messages"][-1]["content"].splitlines()[1] + "!", "extra": 1}


def test_a_server_answers_each_round_once(server, tmp_path):
    server.answer = louder
    llm = LLM(LLMSettings(base_url=server.url), tmp_path, FORMS)
    assert notes(llm, ["a", "b", "a"]) == [EXAMPLE | {"gist": f"{text}!!"} for text in "aba"]
    assert [call.body["max_tokens"] for call in server.requests] == [400] * 4

    assert export_answers(tmp_path, tmp_path / "out.jsonl", FORMS) == 4
    import_answers(tmp_path / "other", tmp_path / "out.jsonl", FORMS)
    offline = LLM(LLMSettings(base_url=server.url, offline=True), tmp_path / "other", FORMS)
    assert notes(offline, ["b"])[0]["gist"] == "b!!"


def test_a_batch_takes_a_round_of_files_for_each(tmp_path):
    llm = LLM(LLMSettings(backend="batch", batch_dir=tmp_path), tmp_path, FORMS)
    for _ in range(2):
        with pytest.raises(AnswersPending):
            notes(llm, ["a", "b"])
        assert len(answer_batch(tmp_path, louder)) == 2
    assert [note["gist"] for note in notes(llm, ["a", "b"])] == ["a!!", "b!!"]


def test_a_jobs_own_error_ends_the_run(server, tmp_path):
    async def job(item, ask):
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        LLM(LLMSettings(base_url=server.url), tmp_path, FORMS).run(job, [1, 0], give_up, "", "")


def test_the_in_process_model_fills_any_schema(tmp_path):
    llm = LLM(LLMSettings(backend="transformers", model=SMALL_MODEL), tmp_path, FORMS)
    (note,) = notes(llm, ["A ship sinks."], rounds=1)
    assert note["gist"] and len(set(note["tags"])) == len(note["tags"]), json.dumps(note)
    assert (llm.usage.calls, llm.usage.failures) == (1, 0)


def test_the_in_process_model_goes_to_the_named_device(tmp_path):
    settings = LLMSettings(backend="transformers", model=SMALL_MODEL)
    with pytest.raises(NarSimError, match=r"compute\.device=cuda:99"):
        notes(LLM(settings, tmp_path, FORMS, Compute(device="cuda:99")), ["A ship sinks."])
