"""The share of a machine that a container or a Slurm job allows."""

import os

import pytest

import cipherline
from cipherline import _host

MIB = 1 << 20
LIMITS = {
    "version 2": {
        "own": "0::/job/step",
        "job/cpu.max": "250000 100000",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": 64 * MIB,
    },
    "version 1": {
        "own": "5:memory:/slurm/job\n4:cpu,cpuacct:/slurm/job\n0::/",
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100000,
        "cpu/slurm/job/cpu.cfs_quota_us": 300000,
        "cpu/slurm/job/cpu.cfs_period_us": 100000,
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        "memory/slurm/job/memory.limit_in_bytes": 64 * MIB,
    },
}


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(_host, "GROUPS", str(tmp_path))
    monkeypatch.setattr(_host, "OWN_GROUPS", str(tmp_path / "own"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.mark.parametrize("version", LIMITS)
def test_control_groups_bound_the_runs(groups, version):
    assert _host.cores() == 64
    for name, value in LIMITS[version].items():
        (groups / name).parent.mkdir(parents=True, exist_ok=True)
        (groups / name).write_text(f"{value}\n")
    assert (_host.cores(), _host.free_memory()) == (3, 64 * MIB)


def test_a_slurm_jobs_share_bounds_them(groups, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "16")
    assert (_host.cores(), _host.free_memory()) == (4, 64 * MIB)


def test_the_cap_on_runs_counts_the_baselines(tmp_path):
    study = {"workloads": "bfs", "schemes": "xts", "seeds": range(50_001)}
    with pytest.raises(cipherline.InputError, match="100,002 runs"):
        cipherline.sweep(study, tmp_path)
