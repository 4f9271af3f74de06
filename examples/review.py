"""Reviews a file, and writes the result as a page. usage: python review.py docs/design.md claude,codex"""

import sys
from pathlib import Path

import onrecord

file, seats = sys.argv[1:]
try:
    review = onrecord.review([Path(file)], with_=seats.split(","), on_event=lambda event: print(event["event"]))
except onrecord.Error as error:
    sys.exit(f"{error.code}: {error}\n{error.hint or ''}")

name = review["dialogue"]
for finding in review["summary"]["open_findings"]:
    print(f"{finding['severity']}: {finding['title']}")
onrecord.export_dialogue(name, format="html", output=f"{name}.html")
print(f"valid: {onrecord.validate(name)['ok']}")
