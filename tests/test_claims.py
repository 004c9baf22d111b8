"""What is chosen takes effect, what is claimed holds, and memory has a server's ECC."""

from pathlib import Path

import pytest

import cipherline
from cipherline import InputError, SecureMemory

SECRET = bytes(range(1, 65))


def stored(memory, data=SECRET, address=0):
    memory.write(address, data)
    memory.flush()
    return memory.dram.read_line(address)


def facts(scheme, settings=None):
    return cipherline.show(scheme, settings=settings)["scheme"]


@pytest.mark.parametrize("heading", ["", 'extends = "none"\n'])
def test_a_layer_takes_effect_without_its_family(tmp_path, heading):
    path = tmp_path / "mine.toml"
    path.write_text(f'{heading}[scheme]\nencryption = "cbc"\n')
    expected = stored(SecureMemory("cbc", seed=1))
    assert stored(SecureMemory(path, seed=1)) == expected != SECRET
    assert stored(SecureMemory("none", seed=1, settings={"scheme.encryption": "cbc"})) == expected
    tree = facts("none", {"scheme.integrity": "hash-tree"})
    assert tree == facts("chtree") | {"name": "custom"}


@pytest.mark.parametrize(
    ("scheme", "settings", "cause"),
    [
        ("none", {"scheme.mac": "ecc"}, "scheme.mac = ecc would have no effect"),
        ("none", {"scheme.family": "unprotected", "scheme.encryption": "cbc"}, "no effect"),
        ("xts", {"scheme.integrity": "hash-tree"}, "no effect"),
        ("xts", {"scheme.tree": "counters"}, "no effect"),
        ("xts", {"scheme.mac_bits": 32}, "no effect"),
        ("sgx1", {"scheme.encryption": "none"}, "no effect"),
        ("cbc", {"scheme.mac": "ecc"}, "no effect"),
        ("chtree-cbc", {"scheme.family": "direct"}, "no effect"),
        ("xts", {"scheme.family": "unprotected"}, "unprotected"),
        ("cbc", {"scheme.encryption": "none"}, "unprotected"),
        ("chtree-cbc", {"scheme.encryption": None}, "None is not a value"),
        (None, {}, "None is not a scheme"),
    ],
)
def test_a_choice_that_would_not_take_effect_is_refused(scheme, settings, cause):
    for make in (SecureMemory, cipherline.show, cipherline.vectors):
        with pytest.raises(InputError, match=cause):
            make(scheme, settings=settings)


@pytest.mark.parametrize(
    "text", ['description = "mine"', "cipher.key_bits = 256", 'scheme.family = "layered"']
)
def test_a_file_that_protects_nothing_must_name_none(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    for make in (SecureMemory, cipherline.show):
        with pytest.raises(InputError, match="unprotected"):
            make(path)
    path.write_text(f'extends = "none"\n{text}')
    assert stored(SecureMemory(path)) == SECRET


def test_the_baseline_takes_no_part_of_the_other_schemes(trace, monkeypatch):
    monkeypatch.chdir(trace.parent)
    frame = cipherline.compare([trace], ["lhash"], settings={"scheme.encryption": "otp"})
    none, lhash = frame["scheme.protects_against"]
    assert none == ""
    assert "snooping" in lhash
    cipherline.compare([trace], ["sgx1"], settings={"scheme.counters": "split"}, out="out")
    assert Path("out/results.json").read_text().count('"scheme.counters": "split"') == 1


@pytest.mark.parametrize("scheme", ["none", "xts", "sgx1"])
def test_stored_settings_repeat_though_they_list_parts_that_the_scheme_lacks(trace, scheme):
    first = cipherline.run(trace, scheme).to_dict()
    settings = first["settings"] | {"scheme.encryption": "otp"}
    again = cipherline.run(trace, settings=settings).to_dict()
    assert (again["cycles"], again["traffic"]) == (first["cycles"], first["traffic"])
    assert (again["scheme"]["name"] == "none") == (scheme == "none")
