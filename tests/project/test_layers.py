"""The core's imports point one way."""

import graphlib
import re

import pytest

from support.project import ROOT

SOURCE = ROOT / "core/src"
# A module may import only from those in later rows. So the areas, which share a row, never import each other.
LAYERS = [
    ["vector"],
    ["operations"],
    ["server", "compat"],
    ["app"],
    ["review"],
    ["dialogue", "mail", "guard", "mesh"],
    ["findings", "turn"],
    ["agents"],
    ["api"],
    ["base"],
    ["world"],
]
DIALOGUE_LAYERS = [["steps"], ["history"], ["rules"]]
# What lib.rs exports, and where from.
EXPORTED = {"Code": "base", "Refusal": "base", "RefusalKind": "base", "call": "operations"}


def leaves(tree):
    """Each path of a `use` tree such as a::{b, c::d}."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        members = (group[1] + member.strip() for member in group[2].split(",") if member.strip())
        tree = tree[: group.start()] + ",".join(members) + tree[group.end() :]
    return [path.split(" as ")[0].strip().removesuffix("::self").split("::") for path in tree.split(",")]


def imports(source=SOURCE):
    """Each module, with the absolute paths that it names outside its tests and comments."""
    for file in sorted(set(source.rglob("*.rs")) - {source / "lib.rs"}):
        module = tuple(part for part in file.relative_to(source).with_suffix("").parts if part != "mod")
        code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests")[0])
        trees = re.findall(r"\buse ((?:crate|super)::[^;]+);", code)
        inline = re.findall(r"(?<!use )\b(?:crate|super)(?:::\w+)+", code)
        for path in (path for tree in trees + inline for path in leaves(tree)):
            start = () if path[0] == "crate" else module[: len(module) - path.count("super")]
            target = start + tuple(part for part in path if part not in ("crate", "super"))
            yield module, (EXPORTED.get(target[0], target[0]), *target[1:])


def upward(layers, pairs):
    rank = {name: number for number, row in enumerate(layers) for name in row}
    return sorted({(one, other) for one, other in pairs if one[0] != other[0] and rank[other[0]] <= rank[one[0]]})


def test_no_folder_imports_from_its_own_layer_or_one_above():
    assert {module[0] for module, _ in imports()} <= {name for row in LAYERS for name in row}
    assert upward(LAYERS, imports()) == []
    assert upward(LAYERS, [(("mail", "send"), ("guard", "log")), (("base",), ("api",))]) != []


def test_a_dialogues_rules_know_nothing_of_its_history_or_of_effects():
    inner = [(one[1:], other[1:]) for one, other in imports() if one[0] == other[0] == "dialogue"]
    assert inner and upward(DIALOGUE_LAYERS, inner) == []
    assert [one for one, other in imports() if one[:2] == ("dialogue", "rules") and other[0] == "world"] == []


@pytest.mark.parametrize("crate", ["core", "hosts/cli", "hosts/native"])
def test_no_modules_side_by_side_import_each_other_in_a_ring(crate):
    """A folder's own mod.rs is left out: it holds the types that its files share, and it names those files."""
    source = ROOT / crate / "src"
    needs = {}
    for module, target in imports(source):
        shared = next((at for at, (one, other) in enumerate(zip(module, target, strict=False)) if one != other), None)
        if shared is not None:
            sibling = source.joinpath(*target[: shared + 1])
            if sibling.is_dir() or sibling.with_suffix(".rs").exists():
                needs.setdefault(module[: shared + 1], set()).add(target[: shared + 1])
    assert len(needs) > 10
    graphlib.TopologicalSorter(needs).prepare()


def test_only_the_turn_module_runs_an_agent():
    launching = [file for file in SOURCE.rglob("*.rs") if "runtime.run)" in file.read_text()]
    assert launching == [SOURCE / "turn/mod.rs"]


# Whatever says "approved" has to look at one of these.
APPROVAL = re.compile(r"Outcome::(Approve|Changes|Inconclusive)|Verdict::(Approve|Changes)|decision::approves|Earned\(")
MAY_LOOK = {
    "review/assess/": "is the rule",
    "dialogue/rules/summary.rs": "is the frozen outcome",
    "dialogue/rules/rulings.rs": "stops a review early, as its frozen rules say",
    "dialogue/rules/verdict.rs": "reads a verdict",
    "findings/": "reads a verdict, and says which findings it was over",
    "api/assessment.rs": "names a standing as an outcome",
    "review/approve.rs": "picks the value of a decision that approves",
    "review/decide.rs": "asks for a forecast after an approval",
    "review/export/headline.rs": "words what one reviewer said",
    "review/export/signatures.rs": "colours a decision, and an approving one only if `verify` passes",
    "review/export/html/mod.rs": "colours a verdict, and an approving one only under a clear assessment",
}


def rules_about_approval(source):
    files = {str(file.relative_to(source)): file.read_text() for file in source.rglob("*.rs")}
    own = r"(?<!\w)(?:" + APPROVAL.pattern + ")"
    return sorted(name for name, text in files.items() if re.search(own, text.split("#[cfg(test)]\nmod tests")[0]))


def test_only_assess_and_the_frozen_outcome_have_a_rule_about_approval():
    found = rules_about_approval(SOURCE)
    assert [name for name in found if not name.startswith(tuple(MAY_LOOK))] == []
    assert [start for start in MAY_LOOK if not any(name.startswith(start) for name in found)] == []
    assert [
        name for crate in ("cli", "native", "python") for name in rules_about_approval(ROOT / "hosts" / crate / "src")
    ] == []
    scripts = [
        *ROOT.glob("hosts/cli/web/*.js"),
        *ROOT.glob("hosts/node/src/*.ts"),
        *ROOT.glob("hosts/python/onrecord/*.py"),
    ]
    assert len(scripts) > 10 and [file for file in scripts if re.search(r"outcome\W* ===? ", file.read_text())] == []


def test_an_assessment_has_no_effects_and_only_it_can_be_clear():
    reached = {other[:2] for one, other in imports() if one[:2] == ("review", "assess")}
    assert ("dialogue", "rules") in reached
    assert not {
        other for other in reached if other[0] == "world" or other in {("dialogue", "history"), ("dialogue", "steps")}
    }
    assert {other for other in reached if other[0] == "review"} == {("review", "assess")}
    makers = [file for file in SOURCE.rglob("*.rs") if re.search(r"(=>|standing:) Standing::Clear", file.read_text())]
    assert makers == [SOURCE / "review/assess/obstacle.rs"]


def test_one_place_commits_and_it_takes_only_what_the_scanner_has_passed():
    commits = [
        file
        for file in SOURCE.rglob("*.rs")
        if re.search(r"(world|self)\.commit\((repository|git|[\w.]*\.git\(\))", file.read_text())
    ]
    assert commits == [SOURCE / "base/text/secrets/passed.rs"]
