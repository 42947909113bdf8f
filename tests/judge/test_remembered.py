import json

import pytest

from narsim.errors import NarSimError
from narsim.judge.remembered import polling_record, recall_polling
from narsim.judge.settings import CascadeSettings, JudgeSettings

RECORD = {
    "mode": "votes",
    "prompt": "naive",
    "votes": 5,
    "temperature": 1.0,
    "extra_votes": 3,
    "extra_temperature": 0.4,
}


def test_a_record_holds_what_its_mode_reads():
    cascade = CascadeSettings(votes=5, temperature=1, orders=1, below=0.7)
    assert polling_record(JudgeSettings(prompt="naive"), cascade) == RECORD
    graded = polling_record(JudgeSettings(mode="graded"), cascade)
    assert graded == {"mode": "graded", "prompt": "cicl26", "orders": 1}


def test_a_record_fills_what_the_user_left_open():
    judge, cascade, contradicted = recall_polling(RECORD, JudgeSettings(model="m"), CascadeSettings())
    assert (judge, contradicted) == (JudgeSettings(model="m", prompt="naive"), [])
    assert cascade == CascadeSettings(votes=5, temperature=1)


def test_the_users_choice_stands_even_if_it_is_the_default():
    given = JudgeSettings(prompt="cicl26"), CascadeSettings(votes=3, extra_votes=3)
    judge, cascade, contradicted = recall_polling(RECORD, *given)
    assert (judge.prompt, cascade.votes, cascade.temperature) == ("cicl26", 3, 1)
    assert contradicted == ["judge.prompt=naive", "cascade.votes=5"]


def test_another_mode_takes_nothing_from_the_record():
    given = JudgeSettings(mode="graded"), CascadeSettings()
    assert recall_polling(RECORD, *given) == (*given, ["judge.mode=votes"])


def test_a_prompt_file_travels_as_its_text(make_judge, server, triples, tmp_path):
    (file := tmp_path / "mine.txt").write_text("Compare the endings alone.")
    first = make_judge(mode="graded", prompt=file)
    judgements = first.judge(triples[:1])
    record = json.loads(json.dumps(polling_record(first.settings, first.cascade)))
    assert recall_polling(record, first.settings, first.cascade).contradicted == []
    assert recall_polling(record, JudgeSettings(prompt="cicl26"), first.cascade).contradicted != []
    file.unlink()
    judge, _, contradicted = recall_polling(record, JudgeSettings(), CascadeSettings())
    again = make_judge(mode=judge.mode, prompt_text=judge.prompt_text)
    assert (again.judge(triples[:1]), again.usage.calls, contradicted) == (judgements, 0, [])


@pytest.mark.parametrize(
    "change", [{"prompt": __file__}, {"base_url": "http://127.0.0.1/v1"}, {"mode": "other"}, {"votes": 0}]
)
def test_a_record_cannot_name_a_file_or_set_anything_else(change):
    with pytest.raises(NarSimError):
        recall_polling(RECORD | change, JudgeSettings(), CascadeSettings())
