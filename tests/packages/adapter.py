"""A conformance adapter on the Python library."""

import sys

import onrecord

for line in sys.stdin:
    print(onrecord.conformance.adapt(line)["line"] or "", flush=True)
