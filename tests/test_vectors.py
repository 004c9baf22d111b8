"""The vectors, against a decoder that was written from the documented layouts."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from decoder import NO_OWNER, Decoder, Forged

import cipherline

SCHEMES = ["xts-mac", "tdx-mac", "sgx1", "morphable", "rmcc", "counter-light"]
VARIANTS = [
    *((scheme, {"cipher.key_bits": bits}) for scheme in SCHEMES for bits in (128, 256)),
    ("rmcc", {"counters.start": "scattered"}),
    ("rmcc-hardened", {}),
    ("xts-tree", {"scheme.counters": "monolithic"}),
    ("counter-light", {"counter_light.faulty_ranks": 0}),
]


def decode(vectors):
    """Every data line of the image, and what the operations say that it holds."""
    decoder = Decoder(vectors)
    written = {op["address"]: op["data"] for op in vectors["operations"] if op["op"] == "write"}
    for address in (line["address"] for line in vectors["memory"] if line["kind"] == "data"):
        plain = decoder.plaintext(address // 64, 0 if address in written else NO_OWNER)
        yield plain.hex(), written.get(address, "00" * 64)


@pytest.mark.parametrize(("scheme", "settings"), VARIANTS)
def test_the_decoder_verifies_and_decrypts_the_image(scheme, settings):
    vectors = cipherline.vectors(scheme, settings=settings, operations=800)
    decoded, expected = zip(*decode(vectors), strict=True)
    assert len(decoded) > 128
    assert decoded == expected
    assert vectors["keys"]
    assert all(Decoder(vectors).key(name).hex() == key for name, key in vectors["keys"].items())


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_decoder_rejects_a_change_to_any_kind_of_line(scheme):
    vectors = cipherline.vectors(scheme, operations=50)
    for line in {line["kind"]: line for line in reversed(vectors["memory"])}.values():
        good, line["final"] = line["final"], f"{int(line['final'], 16) ^ 1 << 624:0160x}"
        with pytest.raises(Forged):
            list(decode(vectors))
        line["final"] = good


@pytest.mark.parametrize("scheme", [scheme["name"] for scheme in cipherline.list("schemes")])
def test_every_scheme_has_vectors_that_repeat(scheme):
    first, again = (cipherline.vectors(scheme, operations=20, size="64KiB") for _ in range(2))
    assert first == again
    assert any(line["initial"] != line["final"] for line in first["memory"])


def test_the_hex_files_hold_what_the_json_does(command):
    def rows(name):
        lines = Path(f"v/{name}.hex").read_text().splitlines()
        return [words for line in lines if (words := line.partition("//")[0].split())]

    def number(digits):
        return int.from_bytes(bytes.fromhex(digits), "little")

    command.output("vectors", "--scheme=sgx1", "--out=v")
    vectors = json.loads(Path("v/vectors.json").read_text())
    for moment in ("initial", "final"):
        image = {int(at[1:], 16) * 64: int(word, 16) for at, word in rows(moment)}
        assert image == {line["address"]: number(line[moment]) for line in vectors["memory"]}
    for (word,), op in zip(rows("operations"), vectors["operations"], strict=True):
        code = ["read", "write", "flush"].index(op["op"]) + 1
        assert int(word, 16) == code << 576 | op.get("address", 0) << 512 | number(
            op.get("data", "")
        )
    assert [int(word, 16) for (word,) in rows("root")] == [*map(number, vectors["root"])]
    assert [word for (word,) in rows("keys")] == [*vectors["keys"].values()]


TESTBENCH = Path(__file__).parent.parent / "examples/testbench"
WRONG_STEPS = [
    ("sgx1", "64'd16 * j, counter", "64'd32 * j, counter", "wrong plaintext"),
    ("sgx1", "64'h1b : 64'h0", "64'h87 : 64'h0", "false alarm"),
    ("sgx1", "old[56*slot+:56] + 1", "old[56*slot+:56] + 2", "not stored as it should be"),
    ("sgx1", "alarm |= memory[line][511:448]", "alarm |= 0 && memory[line][511:448]", "no alarm"),
    ("sc64", "i < 9; i++) with_parity", "i < 8; i++) with_parity", "not stored as it should be"),
    ("sc64", "old[63:0] + 512'd1", "old[63:0] + 512'd2", "not stored as it should be"),
    ("sc64", "if (!is_dirty[line]) begin", "if (0) begin", "not stored as it should be"),
]


def simulated(folder, scheme, change=("", ""), **options):
    """The testbench's verdict, with one `change` to the model."""
    if not shutil.which("iverilog"):
        pytest.skip("Icarus Verilog is not installed")
    vectors = cipherline.vectors(scheme, out=folder, **options)
    model = (TESTBENCH / "model.sv").read_text()
    assert change[0] in model
    (folder / "model.sv").write_text(model.replace(*change))
    sources = ["model.sv", TESTBENCH / "aes128.sv", TESTBENCH / "testbench.sv"]
    split = f"-Ptestbench.SPLIT={int(scheme == 'sc64')}"
    subprocess.run(["iverilog", "-g2012", split, "-o", "bench", *sources], cwd=folder, check=True)
    return vectors, subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("scheme", "options"),
    [("sgx1", {}), ("sc64", {}), ("sgx1", {"seed": 7, "size": "68KiB", "operations": 60})],
)
def test_the_model_in_verilog_stores_the_same_bytes(tmp_path, scheme, options):
    vectors, done = simulated(tmp_path, scheme, **options)
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith(f"PASS: {len(vectors['operations'])} operations")
    assert {case["threat"] for case in vectors["tampering"]} == {"spoofing", "splicing", "replay"}
    levels = {level for op in vectors["operations"] for level in op["overflows"]}
    assert levels == ({0, 1, 2} if scheme == "sc64" else set())


@pytest.mark.parametrize(("scheme", "right", "wrong", "verdict"), WRONG_STEPS)
def test_a_model_with_one_wrong_step_fails(tmp_path, scheme, right, wrong, verdict):
    _, done = simulated(tmp_path, scheme, (right, wrong), operations=10)
    assert done.returncode != 0
    assert verdict in done.stdout


@pytest.mark.parametrize("scheme", ["xts", "xts-mac", "bmt", "morphable", "lhash", "counter-light"])
def test_tampering_covers_what_a_scheme_claims(scheme):
    vectors, claims = cipherline.vectors(scheme, operations=20), cipherline.show(scheme).scheme
    due = {"spoofing", "splicing", "replay"} & {*claims.protects_against}
    assert due <= {case["threat"] for case in vectors["tampering"]}
    assert bool(due) == bool(vectors["tampering"])
    moment = "check" if claims.detects_at_check else "read"
    assert all((it["expect"], it["at"]) == ("alarm", moment) for it in vectors["tampering"])
    image = {line["address"]: line["initial"] for line in vectors["memory"]}
    for op in vectors["operations"][vectors["opening_reads"] + 1 :]:
        image |= {line["address"]: line["bytes"] for line in op["stored"]}
    assert image == {line["address"]: line["final"] for line in vectors["memory"]}


def test_the_secret_is_the_seed():
    assert cipherline.vectors("sgx1", seed=258, operations=1)["secret"] == "0201" + "00" * 30
