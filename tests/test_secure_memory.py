import copy
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import cipherline
from cipherline import InputError, IntegrityError, SecureMemory

SCHEMES = [scheme["name"] for scheme in cipherline.list("schemes")]


def stored(memory, data=b"secret"):
    memory.write(0x40, data)
    memory.flush()
    return memory.dram.read_line(0x40)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_restoring_everything_is_caught_exactly_where_replay_is_promised(scheme):
    memory = SecureMemory(scheme, size="1MiB", seed=1)
    stored(memory, b"before")
    old = memory.dram.snapshot()
    stored(memory, b"after!")
    assert memory.read(0x40, 6) == b"after!"
    memory.flush()
    memory.check()
    memory.dram.restore(old)
    try:
        seen = memory.read(0x40, 6)
        memory.check()
    except IntegrityError:
        seen = None
    is_promised = cipherline.show(scheme)["scheme"]["reach"].get("replay") == "module"
    assert seen is None if is_promised else seen in (b"before", None)
    assert memory.locked == (seen is None)


def test_tampering_locks_everything_but_the_adversarys_side():
    memory = SecureMemory("sgx1", size="1MiB", seed=1)
    good = stored(memory)
    memory.dram.write_line(0x40, memory.dram.read_line(0x80))
    with pytest.raises(IntegrityError, match="0x40"):
        memory.read(0, 128)
    memory.dram.write_line(0x40, good)
    reading, writing = lambda: memory.read(0x1000, 0), lambda: memory.write(0, b"x")
    for action in (reading, writing, memory.flush, memory.check, memory.rekey):
        with pytest.raises(IntegrityError):
            action()


def test_keys_are_fresh_unless_seeded():
    assert stored(SecureMemory("sgx1")) != stored(SecureMemory("sgx1"))
    assert stored(SecureMemory("sgx1", seed=0)) == stored(SecureMemory("sgx1", seed=0))


def test_rekeying_keeps_the_data_and_voids_old_lines():
    memory = SecureMemory("xts-mac", seed=1)
    before, old = stored(memory), memory.dram.snapshot()
    memory.rekey()
    assert memory.dram.read_line(0x40) != before
    assert memory.read(0x40, 6) == b"secret"
    memory.dram.restore(old)
    with pytest.raises(IntegrityError):
        memory.read(0x40, 6)


def test_bad_requests_change_nothing():
    memory = SecureMemory("sgx1", size=4096)
    dram = memory.dram
    for action, *arguments in [
        (memory.write, 4090, b"7 bytes"),
        (memory.write, -1, b"x"),
        (memory.read, 2**64 - 1, 2),
        (memory.read, 0, 2**70),
        (memory.read, 0, -1),
        (dram.read_line, 4096),
        (dram.read_line, 1),
        (dram.read_metadata, 0),
        (dram.write_line, 0, b"short"),
        (dram.restore, SecureMemory("sgx1", size=4096).dram.snapshot()),
        (SecureMemory, "sgx1", 100),
        (SecureMemory, "sgx", "1MiB"),
    ]:
        with pytest.raises(InputError):
            action(*arguments)
    with pytest.raises(TypeError):
        memory.write(0, 5)
    assert memory.read(0, memory.size) == bytes(4096)


@pytest.mark.parametrize("kind", ["counter", "tree", "mac"])
def test_each_kind_of_metadata_can_be_found_and_changed(kind):
    memory = SecureMemory("sgx1")
    address = memory.dram.metadata_of(0x40)[kind][0]
    memory.dram.write_metadata(address, bytes(b ^ 1 for b in memory.dram.read_metadata(address)))
    with pytest.raises(IntegrityError):
        memory.read(0x40, 1)


def test_a_failed_ecc_chip_is_corrected():
    memory = SecureMemory("morphable")
    stored(memory)
    memory.dram.write_ecc(0x40, bytes(8) + memory.dram.read_ecc(0x40)[8:])
    assert memory.read(0x40, 6) == b"secret"


def test_the_bus_log_holds_what_was_stored():
    memory = SecureMemory("xts-mac")
    memory.dram.record_bus()
    line = stored(memory, bytearray(64))
    expected = {"address": 0x40, "kind": "data", "is_write": True, "data": line}
    assert memory.dram.take_transfers() == [expected | {"ecc": memory.dram.read_ecc(0x40)}]
    assert memory.dram.take_transfers() == []


def test_threads_can_share_a_terabyte_and_its_snapshots():
    memory = SecureMemory("morphable", size="1TiB")

    def work(number):
        memory.write(number << 34, bytes([number]) * 100)
        return copy.copy(memory.dram.snapshot())

    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(work, range(64)))) == 64
    assert all(memory.read(number << 34, 100) == bytes([number]) * 100 for number in range(64))


def test_a_signal_ends_a_long_read():
    def ring(*_):
        raise TimeoutError

    memory, before = cipherline.SecureMemory("sgx1", "1GiB"), signal.signal(signal.SIGALRM, ring)
    memory.write(0, b"kept")
    memory.dram.write_line(2**30 - 64, b"x" * 64)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(TimeoutError):
            memory.read(0, 2**30)
    finally:
        signal.signal(signal.SIGALRM, before)
    # Had it gone on to the last line, the memory would be locked.
    assert memory.read(0, 4) == b"kept"
