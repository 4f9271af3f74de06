"""Protocols of our own, and ways to put messages to the guard."""

import json

from support.project import ROOT

EXAMPLES = ROOT / "examples/guard"
HAGGLE, MACHINE = EXAMPLES / "haggle.bspl", EXAMPLES / "haggle.toml"
PROTOCOLS = ROOT / "tests/protocols"


def public(name):
    path = ROOT.parent / "shared/bspl" / name
    assert path.exists(), "../shared/bspl is missing"
    return path


def say(role, message, action="exchange", **payload):
    return {"role": role, "message": message, "payload": payload, "action": action}


def watch(project, protocol, *moves, words=()):
    lines = "".join((move if isinstance(move, str) else json.dumps(move)) + "\n" for move in moves)
    done = project.run("guard", "watch", protocol, *words, input=lines, exit=None)
    judged = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any(each["outcome"] == "blocked" for each in judged), done.stderr
    return judged


def outcomes(judged):
    return [" ".join(filter(None, [each.get("reason", each["outcome"]), each.get("parameter")])) for each in judged]


def pick(choice, note=None, **payload):
    """A step of the scripted Claude Code."""
    return {"text": json.dumps({"choice": choice, "payload": payload, "note": note})}


def messages(report):
    return [entry.get("reason") or f"{entry['role']} {entry['message']}" for entry in report["messages"]]


def ballot(voters, *, closing="in"):
    numbers = range(voters)
    lines = [f"Chair -> {', '.join(f'V{n}' for n in numbers)}: call[out id, out motion]"]
    lines += [f"V{n} -> Chair: {vote}{n}[in id, in motion, out v{n}, out {vote}{n}]" for n in numbers for vote in "yn"]
    lines += [f"Chair -> V0: close[in id, {', '.join(f'in v{n}' for n in numbers)}, out result]"]
    lines[-1] = lines[-1].replace("in v0", "in y0") if closing == "yes" else lines[-1]
    private = ", ".join(f"v{n}, y{n}, n{n}" for n in numbers)
    header = f"roles Chair, {', '.join(f'V{n}' for n in numbers)}\nparameters out id key, out motion, out result"
    return f"Ballot {{\n{header}\nprivate {private}\n" + "\n".join(lines) + "\n}\n"
