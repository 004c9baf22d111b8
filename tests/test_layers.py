"""The engine's three layers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rust_imports import file_graph

ROOT = Path(__file__).parent.parent
PAPERS = sorted(it.name for it in (ROOT / "crates/engine/src/papers").iterdir() if it.is_dir())


def test_a_layer_uses_only_those_below_it():
    edges = [(a, b) for a, used in file_graph(ROOT / "crates/engine").items() for b in used]
    assert {b.split("/")[0] for a, b in edges if a.startswith("kernel/")} == {"kernel"}
    into_papers = [(a, b) for a, b in edges if b.startswith("papers/")]
    assert into_papers
    for user, used in into_papers:
        assert user == "papers/mod.rs" or Path(user).parent == Path(used).parent


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_the_product_builds_without_the_papers(tmp_path):
    """No paper uses another, so it builds without any one of them too."""
    for name in ("crates", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("target"))
    for name in ("Cargo.toml", "Cargo.lock"):
        shutil.copy(ROOT / name, tmp_path)
    papers = tmp_path / "crates/engine/src/papers"
    for paper in PAPERS:
        shutil.rmtree(papers / paper)
    listed = (papers / "mod.rs").read_text()
    (papers / "mod.rs").write_text(re.sub(rf"    ({'|'.join(PAPERS)}),\n", "", listed))
    # The libraries are checked already. Another profile keeps this engine apart from the real one.
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target")}
    apart = "--config=profile.dev.package.cipherline-engine.opt-level=0"
    check = ["cargo", "check", "--quiet", "--locked", "--workspace", apart]
    done = subprocess.run(check, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
