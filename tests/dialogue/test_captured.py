"""The table of failures, replayed from what the real CLIs printed and stored."""

from support.failure_table import CAPTURED, CELLS, check

REPLAY = """
import json, os, sqlite3, sys, time
from pathlib import Path
home = Path.home()
record = json.loads(Path(os.environ["RECORD"]).read_text().replace("{base}", str(home.parent)))
if "messages" in record:
    (home / ".hermes").mkdir()
    with sqlite3.connect(home / ".hermes/state.db") as database:
        database.execute("CREATE TABLE messages (id, session_id, role, finish_reason, content, active)")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", record["messages"])
for name in ("stderr", "stdout"):
    print(*record[name], sep="\\n", file=getattr(sys, name), flush=True)
# One that never ended by itself was stopped by onrecord.
time.sleep(600) if record["exit"] is None else sys.exit(record["exit"])
"""


@CELLS
def test_each_cell_of_the_table(project, name, scenario):
    project.env["RECORD"] = str(CAPTURED / name / f"{scenario}.json")
    check(project, name, scenario, project.program("replay", REPLAY))
