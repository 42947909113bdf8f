"""On a real cluster of two workers, bound to loopback."""

import importlib
import json
import os
import signal
import socket
import sys
from dataclasses import replace
from ipaddress import ip_address

import numpy as np
import psutil
import pytest

from narsim import Compute, NarSimError, Runtime
from narsim.encoders import bi, ray_runtime
from narsim.encoders.adapter import save_adapter
from narsim.encoders.ray_cluster import connect
from narsim.encoders.settings import CROSS_ENCODER, ModelSpec
from narsim.text.sentences import split_sentences
from tests.support import MINILM, read_rows, write_rows

SPEC = ModelSpec(MINILM)


@pytest.fixture(scope="module")
def cluster(home):
    ray = pytest.importorskip("ray", reason="the ray extra is not installed")
    connect(None, cores=2)
    yield ray
    ray.shutdown()


@pytest.fixture
def remote(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(ray_runtime, "_BLOCK", 1000)
    return Runtime("ray", workers=2).encoders(tmp_path / "cache")


@pytest.fixture
def texts(example):
    return [tuple(split_sentences(story)) for triple in example[:4] for story in triple.stories]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for text, reading in expected.items():
        np.testing.assert_allclose(found[text].vector, reading.vector, atol=3e-3)


class TestWithoutACluster:
    def test_a_missing_ray_names_the_extra(self, narsim, small, few, monkeypatch):
        monkeypatch.setitem(sys.modules, "ray", None)
        result = narsim("predict", f"input={few}", f"checkpoint={small}", "runtime=ray", fails=True)
        assert "narsim[ray]" in result.err

    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            (["runtime.workers=2"], "need runtime=ray"),
            (["runtime=ray", "runtime.workers=0"], "at least 1"),
            (["runtime=rey"], "The choices are local, ray"),
        ],
    )
    def test_wrong_settings(self, narsim, small, few, settings, message):
        assert message in narsim("predict", f"input={few}", f"checkpoint={small}", *settings, fails=True).err

    def test_an_address_where_nothing_listens_fails_at_once(self):
        pytest.importorskip("ray", reason="the ray extra is not installed")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            with pytest.raises(NarSimError, match=r"Cannot join the Ray cluster at 127.0.0.1:\d+: .*refused"):
                connect(f"127.0.0.1:{closed.getsockname()[1]}", cores=1)
        with pytest.raises(NarSimError, match="HOST:PORT"):
            connect("127.0.0.1", cores=1)


def test_commands_give_what_one_process_gives(cluster, narsim, small, few, example, monkeypatch):
    write_rows("stories.jsonl", [{"text": story} for triple in example[3:6] for story in triple.stories])
    for runtime in ("local", "ray"):
        shared = [f"checkpoint={small}", f"runtime={runtime}"]
        if runtime == "ray":
            shared.append("cache.dir=cold")
            monkeypatch.setattr(
                ray_runtime.RayEncoders, "_load", lambda *_: pytest.fail("a model was loaded")
            )
        narsim("embed", "input=stories.jsonl", f"output={runtime}.npy", *shared)
        narsim("predict", f"input={few}", f"details={runtime}.jsonl", *shared)
    np.testing.assert_allclose(np.load("ray.npy"), np.load("local.npy"), atol=3e-3)
    for there, here in zip(read_rows("ray.jsonl"), read_rows("local.jsonl"), strict=True):
        assert there["id"] == here["id"]
        assert there["contributions"] == pytest.approx(here["contributions"], abs=0.03)


def test_pairs_are_scored_as_in_one_process(remote, encoders, example):
    spec, pairs = ModelSpec(CROSS_ENCODER), [(triple.anchor, triple.a) for triple in example[:3]]
    assert remote.score(spec, pairs) == pytest.approx(encoders.score(spec, pairs), abs=0.1)


def test_a_worker_keeps_its_model_between_calls(remote, texts):
    def witness(network, items):
        network.calls = getattr(network, "calls", 0) + 1
        return [(item, (os.getpid(), network.calls)) for item in items[:1]]

    seen = [mark for _ in range(3) for _, mark in remote._run("bi", SPEC, witness, texts)]
    assert os.getpid() not in dict(seen)
    assert len(set(seen)) == len(seen)  # a model loaded again would count from 1 again
    assert max(calls for _, calls in seen) >= 3


def test_the_cluster_is_private(cluster):
    def telemetry_switch():
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)  # a worker on another node inherits nothing
        importlib.reload(importlib.import_module("narsim.encoders"))
        return os.environ.get("ORT_DISABLE_TELEMETRY")

    processes = psutil.Process().children(recursive=True)
    sockets = [one for process in processes for one in process.net_connections("inet")]
    addresses = {
        ip_address(end.ip.removeprefix("::ffff:")) for s in sockets for end in (s.laddr, s.raddr) if end
    }
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
    assert cluster.get(cluster.remote(telemetry_switch).remote()) == "1"
    assert "UsageStatsHead" not in json.dumps([process.cmdline() for process in processes])


def test_a_killed_worker_changes_nothing(remote, encoders, texts, tmp_path, monkeypatch):
    expected, read, killed = encoders.read(SPEC, texts), bi.read, tmp_path / "killed"
    fatal = sorted(texts, key=lambda text: len("".join(text)))[len(texts) // 2]

    def read_and_die_once(network, items):
        for text, arrays in read(network, items):
            if text == fatal and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield text, arrays

    monkeypatch.setattr(bi, "read", read_and_die_once)
    assert_same(remote.read(SPEC, texts), expected)
    assert killed.exists()


def test_a_workers_error_is_plain(remote, texts):
    def fail(network, items):
        raise NarSimError("the disk is full")

    with pytest.raises(NarSimError, match=r"^On a Ray worker: the disk is full$"):
        list(remote._run("bi", SPEC, fail, texts[:1]))


def test_an_adapter_travels_with_the_job(tmp_path, texts, monkeypatch):
    """A worker on another machine has no such file, so the job runs here with the file gone."""
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path))
    random, layer, path = np.random.default_rng(0), "encoder.layer.5.output.dense", tmp_path / "adapter"
    factors = {"up": random.normal(size=(384, 2)), "down": random.normal(size=(2, 1536))}
    save_adapter(path, {f"{layer}.{name}": array.astype("f4") for name, array in factors.items()}, SPEC)
    spec, local = replace(SPEC, adapter=str(path)), Runtime().encoders(tmp_path, Compute(backend="torch"))
    plain, tuned = (local.read(one, texts[:1])[texts[0]].vector for one in (SPEC, spec))
    job = ray_runtime._Job("bi", spec, path.read_bytes(), local.compute, bi.read)
    path.unlink()
    [(_, arrays)] = job._results(texts[:1])
    np.testing.assert_allclose(arrays["vector"], tuned, atol=3e-3)
    assert plain @ tuned < 0.99
