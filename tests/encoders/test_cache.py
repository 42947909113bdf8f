import sqlite3
from contextlib import closing

import numpy as np
import pytest

from narsim.encoders.cache import VectorCache
from narsim.errors import NarSimError
from tests.support import run_python


def lengths(cache, items, producer="length"):
    """The values, and the items that had to be computed."""
    computed = []

    def compute(missing):
        computed.extend(missing)
        yield {item: {"value": np.full(2000, len(item))} for item in missing}

    found = cache.get_or_compute(producer, items, compute)
    return [int(found[item]["value"][-1]) for item in items], computed


def test_each_item_is_computed_once_for_each_producer(tmp_path):
    assert lengths(VectorCache(tmp_path), ["a", "bb", "a"]) == ([1, 2, 1], ["a", "bb"])
    assert lengths(VectorCache(tmp_path), ["bb", "ccc"]) == ([2, 3], ["ccc"])
    assert lengths(VectorCache(tmp_path), ["bb"], producer="other") == ([2], ["bb"])


@pytest.mark.parametrize("value", ["zeroblob(length(value))", "substr(value, 1, 99)", "NULL", "'text'"])
def test_a_damaged_entry_is_computed_again(tmp_path, value):
    cache = VectorCache(tmp_path)
    lengths(cache, ["a", "bb"])
    with closing(sqlite3.connect(cache.path)) as database, database:
        database.execute(f"UPDATE entries SET value = {value} WHERE rowid = 2")
    assert lengths(cache, ["a", "bb"]) == ([1, 2], ["bb"])
    assert lengths(cache, ["a", "bb"]) == ([1, 2], [])


@pytest.mark.parametrize("keep", [0, 50, 5000, 20000])
def test_a_damaged_file_is_replaced(tmp_path, keep):
    cache, items = VectorCache(tmp_path), ["x" * size for size in range(1, 9)]
    lengths(cache, items)
    content = cache.path.read_bytes()
    cache.path.write_bytes(content[:keep] + b"\xff" * (len(content) - keep))
    assert lengths(cache, items)[0] == list(range(1, 9))


@pytest.mark.parametrize("bit", [1, 128])
def test_any_changed_byte_of_the_header_or_schema_is_survived(tmp_path, bit):
    cache = VectorCache(tmp_path)
    lengths(cache, ["a"])
    content = cache.path.read_bytes()
    for i in [*range(112), *range(content.index(b"tableentries") - 10, 4096)]:
        cache.path.write_bytes(content[:i] + bytes([content[i] ^ bit]) + content[i + 1 :])
        assert lengths(cache, ["a", "bb"])[0] == [1, 2], i
        lengths(cache, ["a", "bb"])  # the damage may show only on writing, which drops what was read before
        assert lengths(cache, ["a", "bb"]) == ([1, 2], []), i
        cache.clear()


def test_clearing_needs_no_free_space(tmp_path):
    lengths(VectorCache(tmp_path), ["a"])
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    command = f"from narsim.cli.main import main; main(['cache', 'clear=true', 'cache.dir={tmp_path}'])"
    done = run_python("-B", "-c", f"{full_disk}; {command}")
    assert " 0 vectors" in done.stdout, done.stderr
    assert lengths(VectorCache(tmp_path), ["a"]) == ([1], ["a"])


def test_results_before_an_interruption_are_kept(tmp_path):
    def interrupted(missing):
        yield {"a": {"value": np.array([1])}}
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        VectorCache(tmp_path).get_or_compute("length", ["a", "bb"], interrupted)
    assert lengths(VectorCache(tmp_path), ["a", "bb"]) == ([1, 2], ["bb"])


def test_an_unusable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NarSimError, match=r"Cannot use the cache .*file"):
        lengths(VectorCache(tmp_path / "file"), ["a"])
