"""Leaves onrecord one means of holding a seat."""

import shutil

MEANS = ["bubblewrap", "landlock", "own settings"]

# Makes the kernel answer as one without Landlock does, and then starts a program.
WITHOUT_LANDLOCK = """
import ctypes, os, struct, sys
LOAD, IF_EQUAL, RETURN, CREATE_RULESET, NOT_IMPLEMENTED, ALLOW = 0x20, 0x15, 0x06, 444, 0x50026, 0x7FFF0000
steps = [(LOAD, 0, 0, 0), (IF_EQUAL, 0, 1, CREATE_RULESET), (RETURN, 0, 0, NOT_IMPLEMENTED), (RETURN, 0, 0, ALLOW)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
NO_NEW_PRIVILEGES, SECCOMP, FILTER = 38, 22, 2
assert prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
assert prctl(SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def leave_only(project, means):
    project.env.pop("ONRECORD_CONFINE", None)
    (project.bin / "bwrap").unlink(missing_ok=True)
    if means == "bubblewrap":
        (project.bin / "bwrap").symlink_to(shutil.which("bwrap"))
    if means == "own settings":
        execute = project.execute
        project.execute = lambda *argv, **options: execute(
            "/usr/bin/python3", "-ISc", WITHOUT_LANDLOCK, shutil.which(argv[0]), *argv[1:], **options
        )
