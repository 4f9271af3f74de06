"""Runs of the conformance kit."""

import json

from support.project import ROOT

SHARED = ROOT.parent / "shared/dmp"
EVERY_CLAIM = ["--claim", "envelope", "--claim", "core", "--claim", "dispatch-profile", "--claim", "a2a-binding"]
ALL_PASS = "a2a-binding: vectors-only\ncore: pass\ndispatch-profile: pass\nenvelope: pass\n"


def assert_public_vectors_pass(project, runner, adapter):
    assert SHARED.exists(), "../shared/dmp is missing"
    options = ["--vectors", SHARED / "vectors", "--vectors-only", *EVERY_CLAIM]
    # On PostgreSQL each vector makes and drops a schema, so this takes minutes on a slow disk.
    assert project.execute(*runner, "--adapter", adapter, *options, timeout=600).stdout == ALL_PASS
    report = json.loads((project.path / "dmp-conformance.json").read_text())
    assert [vector["outcome"] for vector in report["vectors"]] == ["pass"] * 227
    assert report["vectorSource"]["folder"] == str(SHARED / "vectors")
