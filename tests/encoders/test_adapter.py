from pathlib import Path

from narsim.encoders.adapter import adapter_file


def test_an_adapters_bytes_have_one_file_which_is_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path))
    path = Path(adapter_file(b"one"))
    assert path.is_relative_to(tmp_path)
    assert adapter_file(b"two") != str(path)
    path.write_bytes(b"on")
    assert adapter_file(b"one") == str(path)
    assert path.read_bytes() == b"one"
