import json
import os
import signal
import subprocess
import sysconfig
from pathlib import Path

import pytest


def as_run_alone(result):
    """Without the host's figures, and those against another run."""
    relative = ("normalized_time", "weighted_speedup", "worst_core_normalized_time")
    return {
        k: v
        for k, v in result.items()
        if k not in ("host", "inputs") and not k.startswith(relative)
    }


class Command:
    """The installed command, run in an empty folder."""

    path = Path(sysconfig.get_path("scripts")) / "cipherline"

    def __call__(self, *arguments, **options):
        words = [self.path, *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)

    def output(self, *arguments, **options):
        done = self(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.output(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        done = self(*arguments, **options)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert "Traceback" not in done.stderr
        assert "panicked" not in done.stderr
        return done.stderr


@pytest.fixture(scope="session", autouse=True)
def _children_heed_interrupts():
    """A shell's background jobs ignore the signal, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def trace(tmp_path):
    """A Ramulator CPU trace of 1,000 instructions, 100 reads and 50 write-backs."""
    path = tmp_path / "small.trace"
    path.write_text("".join(f"9 {i * 4160}{f' {i * 64}' * (i % 2)}\n" for i in range(100)))
    return path


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Gives the path of a program built from programs/."""
    folder = tmp_path_factory.mktemp("programs")

    def compiled(name, level="-O2"):
        source, program = Path(__file__).parent / "programs" / f"{name}.c", folder / (name + level)
        if not program.exists():
            subprocess.run(["cc", level, "-pthread", source, "-o", program], check=True)
        return str(program)

    return compiled


REFERENCE_DATA = os.environ.get("CIPHERLINE_REFERENCE_DATA")


@pytest.fixture
def reference(pytestconfig):
    if not REFERENCE_DATA:
        pytest.skip("CIPHERLINE_REFERENCE_DATA is not set")
    return pytestconfig.invocation_params.dir / REFERENCE_DATA
