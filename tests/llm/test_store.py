import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from narsim.data.triple import Triple
from narsim.errors import NarSimError
from narsim.judge.judge import Judge
from narsim.judge.replies import FORMS
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.llm.chat import Attempt
from narsim.llm.export import export_answers, import_answers
from narsim.llm.store import count_answers, open_store
from tests.servers import SMALL_MODEL, graded

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORT = FIXTURES / "votes-v1.jsonl"


def test_an_export_reproduces_a_result_offline(make_judge, server, triples, tmp_path):
    judgements, file, other = make_judge().judge(triples[:2]), tmp_path / "votes.jsonl", tmp_path / "other"
    assert export_answers(tmp_path, file, FORMS) == 12
    assert (import_answers(other, file, FORMS), import_answers(other, file, FORMS), count_answers(other)) == (
        12,
        0,
        12,
    )
    offline = make_judge(other, offline=True)
    assert offline.judge(triples[:2]) == judgements
    with pytest.raises(NarSimError, match=r"in, line 3: .*judge.offline"):
        offline.judge(triples[:3])
    assert len(server.requests) == 12


@pytest.mark.parametrize("source", ["sqlite", "jsonl"])
def test_votes_of_format_1_still_match(make_judge, tmp_path, source):
    """This fails if a prompt or the key changes, which would make users buy their votes again."""
    if source == "sqlite":
        shutil.copy(FIXTURES / "votes-v1.sqlite", tmp_path / "votes.sqlite")
    else:
        import_answers(tmp_path, EXPORT, FORMS)
    fixed = {"backend": "transformers", "base_url": None, "model": SMALL_MODEL, "votes": 1, "extra_votes": 0}
    for settings in ({}, {"prompt": "naive"}, {"mode": "logprobs"}, {"mode": "aspects"}):
        judge = make_judge(offline=True, **fixed, **settings)
        judge.judge([Triple("A thief repents.", "A robber reforms.", "Two friends sail.")])
        assert judge.usage.reused == 2
    export_answers(tmp_path, tmp_path / "again.jsonl", FORMS)
    assert (tmp_path / "again.jsonl").read_bytes() == EXPORT.read_bytes()


def test_requests_have_the_keys_and_seeds_that_release_1_0_gave_them(tmp_path):
    pinned = json.loads((FIXTURES / "vote-keys-1.0.json").read_text())
    for poll in pinned["polls"]:
        judge = Judge(JudgeSettings(**poll["judge"]), CascadeSettings(**poll["cascade"]), tmp_path)
        requests = [judge._request(Triple(*pinned["triple"]), ballot) for ballot in judge._poll.ballots]
        assert [request.key for request in requests] == poll["keys"]
        assert [Attempt(request, 256).seed for request in requests] == poll["seeds"]


@pytest.mark.parametrize("source", ["sqlite", "jsonl"])
def test_graded_answers_of_format_2_still_match(make_judge, tmp_path, source):
    if source == "sqlite":
        shutil.copy(FIXTURES / "votes-v2.sqlite", tmp_path / "votes.sqlite")
    else:
        import_answers(tmp_path, FIXTURES / "votes-v2.jsonl", FORMS)
    judge = make_judge(backend="batch", base_url=None, model="scripted", mode="graded", offline=True)
    (judgement,) = judge.judge([Triple("A thief repents.", "A robber reforms.", "Two friends sail.")])
    assert (judgement.reason, judgement.probability) == ("Story A ends alike.", pytest.approx(0.9))
    export_answers(tmp_path, tmp_path / "again.jsonl", FORMS)
    assert (tmp_path / "again.jsonl").read_bytes() == (FIXTURES / "votes-v2.jsonl").read_bytes()


@pytest.mark.parametrize(
    "change",
    [b"{", b"[]", b"\xff", {"format": 2}, {"format": "1"}, {"key": "abc"}, {"model": 3}, {"mode": "other"},
     {"answer": [0.5]}, {"answer": [True]}, {"answer": [1, 1]},
     {"mode": "logprobs", "answer": [float("nan")]},
     {"mode": "graded", "answer": graded(71)}, {"format": 3, "mode": "graded", "answer": graded(71)},
     {"format": 2, "mode": "graded", "answer": graded(100)}, {"format": 2, "mode": "graded"}],
)  # fmt: skip
def test_one_bad_line_imports_nothing(tmp_path, change):
    row = {"format": 1, "key": "0" * 64, "model": "m", "mode": "votes", "answer": [1]}
    bad = change if isinstance(change, bytes) else json.dumps(row | change).encode()
    (tmp_path / "in.jsonl").write_bytes(json.dumps(row).encode() + b"\n" + bad)
    with pytest.raises(NarSimError, match=r"in\.jsonl, line 2"):
        import_answers(tmp_path, tmp_path / "in.jsonl", FORMS)
    assert count_answers(tmp_path) == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"not a database" * 99, "damaged"),
        (lambda data: data[:4096] + b"\xff" * (len(data) - 4096), "damaged"),
        ("UPDATE votes SET answer = '[7]'", "damaged"),
        ("PRAGMA user_version = 2", "format 2"),
        ("""UPDATE votes SET answer = '{"format": 3, "answer": [1]}'""", "newer narsim"),
    ],
)
def test_a_damaged_store_is_reported_and_left_alone(make_judge, server, triples, tmp_path, damage, message):
    make_judge().judge(triples[:1])
    path = tmp_path / "votes.sqlite"
    if callable(damage):
        path.write_bytes(damage(path.read_bytes()))
    else:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(damage)
    before = path.read_bytes()
    with pytest.raises(NarSimError, match=message):
        make_judge(fallback=True).judge(triples[:1])
    with pytest.raises(NarSimError, match=message):
        export_answers(tmp_path, tmp_path / "out.jsonl", FORMS)
    assert path.read_bytes() == before and len(server.requests) == 6


def test_bad_paths_are_plain_errors(tmp_path):
    import_answers(tmp_path, EXPORT, FORMS)
    with pytest.raises(NarSimError, match="the vote store itself"):
        export_answers(tmp_path, tmp_path / "votes.sqlite", FORMS)
    with pytest.raises(NarSimError, match="Cannot read"):
        import_answers(tmp_path, tmp_path / "missing.jsonl", FORMS)
    with pytest.raises(NarSimError, match="Cannot use the vote store"):
        import_answers(tmp_path / "votes.sqlite" / "below", EXPORT, FORMS)


@pytest.mark.parametrize("bit", [1, 128])
def test_a_changed_byte_of_the_header_or_schema_loses_no_answer(tmp_path, bit):
    whole, path = (FIXTURES / "votes-v1.sqlite").read_bytes(), tmp_path / "votes.sqlite"
    for i in [*range(112), *range(whole.index(b"tablevotes") - 10, 4096)]:
        path.write_bytes(damaged := whole[:i] + bytes([whole[i] ^ bit]) + whole[i + 1 :])
        try:
            with open_store(tmp_path) as store:
                assert len(list(store.all(FORMS))) == 8, i
        except NarSimError as error:
            assert str(path) in str(error)
            assert "is damaged" in str(error) or "has format" in str(error), i
        assert path.read_bytes() == damaged, i
