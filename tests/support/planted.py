"""A history with planted bugs, and seats that catch a known share of them."""

import sys

from support.proofs import confine

RIGHT, WRONG = "    return count + {}\n", "    return count - {}\n"
TOKEN = "ghp" + "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

# It reads the model's name as its character, and notes all that it could see.
SEAT = r"""
import json, os, random, re, sys, uuid
from pathlib import Path
if "--version" in sys.argv:
    sys.exit(print("9.9.9 (Scripted)"))
model, prompt = sys.argv[sys.argv.index("--model") + 1], sys.stdin.read()
stage = Path(os.environ["STAGE"])
files = {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}
(stage / f"{uuid.uuid4()}.{model}.launch").write_text(json.dumps({"prompt": prompt, "files": files}))
if (stage / "outage").exists() and len(list(stage.glob(f"*.{model}.launch"))) > 2 and model == "pointer":
    sys.exit("overloaded")
number = int((re.findall(r"\+\+\+ b/step_(\d+)\.py", prompt) or [2])[0])
path = f"step_{number}.py"
is_bug = "count - " in files[path]
if model == "choker" and is_bug and number == 2:
    sys.exit("the prompt is too long")
at = {"severity": "major", "title": "It counts the wrong way", "file": path, "line": 6}
check = f"from step_{number} import step\nassert step(0) == {number}\n"
test = {"files": {"check.py": check}, "run": "python3 check.py"}
findings = {
    "tester": [{**at, "line": 1, "proof": test}] if is_bug and number % 3 else [],
    "pointer": [at] if is_bug and number % 2 else [],
    "reader": [{**at, "line": 1, "proof": {"files": {"note.txt": "x"}, "run": f"! grep -q 'count - ' {path}"}}],
    "flagger": [{**at, "title": f"Line {line} is wrong", "line": line} for line in range(1, 7)],
}.get(model, [])
block = json.dumps({"verdict": "changes" if findings else "approve", "findings": findings})
text = "I have no view." if model == "mute" else f"```json\n{block}\n```"
text += "\nghp" + "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8" if model == "blurter" else ""
cost = {"tester": 0.3, "pointer": 0.1}.get(model, 0.01)
print(json.dumps({"type": "assistant", "message": {"model": model}}))
result = {"type": "result", "is_error": False, "session_id": str(uuid.uuid4())}
print(json.dumps({**result, "result": text, "total_cost_usd": cost}))
"""
RUNNER = """import glob, runpy, sys
failed = False
for path in sorted(glob.glob("tests/test_*.py")):
    try:
        runpy.run_path(path)
    except AssertionError:
        print("FAILED", path)
        failed = True
sys.exit(failed)
"""


def module(number, line, note="Steps on."):
    return f'"""{note}"""\n\n\ndef step(count):\n    """By {number}."""\n{line.format(number)}'


def commit(project, message, files):
    for name, text in files.items():
        project.write(name, text)
    project.git("add", "--all")
    project.git("commit", "-m", message)
    return project.git("rev-parse", "HEAD")


def start(project, steps):
    confine(project)
    (project.bin / "python3").symlink_to(sys._base_executable)
    project.program("claude", SEAT)
    files = {f"step_{number}.py": module(number, RIGHT) for number in range(1, steps + 1)}
    commit(project, "Start", {**files, "run.py": RUNNER, "onrecord.toml": '[prove]\ntest = "python3 run.py"\n'})


def fix(project, number, message="Fix the LATER step"):
    test = f"# LATER\nfrom step_{number} import step\nassert step(0) == {number}\n"
    files = {f"step_{number}.py": module(number, RIGHT), f"tests/test_{number}.py": test}
    return commit(project, message, {**files, f"news/{number}.md": "LATER news\n"})


def plant(project, bugs):
    """Each bug has a harmless change beside it. Gives each fix with the commit that brought its bug."""
    start(project, 2 * bugs)
    brought = {}
    for number in range(1, bugs + 1):
        brought[number] = commit(project, "Tidy a step", {f"step_{number}.py": module(number, WRONG)})
        quiet = bugs + number
        commit(project, "Reword", {f"step_{quiet}.py": module(quiet, RIGHT, "Moves on.")})
    return {fix(project, number): introduced for number, introduced in brought.items()}
