"""Mozilla's own Firefox, through WebDriver BiDi. Playwright drives only a patched build."""

import json
import re
import subprocess

from websockets.sync.client import connect

from support.project import wait_for

# A new profile would call home.
QUIET = 'user_pref("network.proxy.type", 1);\nuser_pref("network.dns.disabled", true);\n'
# Every element, those of a shadow too, by its label or else its own text.
FIND = """(words) => {
  const all = (root) => [...root.querySelectorAll("*")]
    .flatMap((each) => [each, ...(each.shadowRoot ? all(each.shadowRoot) : [])]);
  const own = (each) => each.ariaLabel ??
    [...each.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data).join("");
  return all(document.body).find((each) => own(each).includes(words) && each.checkVisibility() && !each.ariaDisabled);
}"""


class Firefox:
    def __init__(self, program, folder):
        (folder / "user.js").write_text(QUIET)
        log = folder / "log"
        command = [program, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, stdout=output, stderr=output
            )
        address = wait_for(lambda: re.search(r"ws://\S+", log.read_text()), 120)[0]
        self.socket, self.sent = connect(f"{address}/session", proxy=None, max_size=None, legacy=True), 0
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def close(self):
        self.socket.close()
        self.process.terminate()
        self.process.wait()

    def call(self, method, **params):
        self.sent += 1
        self.socket.send(json.dumps({"id": self.sent, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(120))).get("id") != self.sent:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, function, *arguments):
        expression = f"JSON.stringify(({function})(...{json.dumps(arguments)}) ?? null)"
        answer = self.call(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=False
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def see(self, words):
        """Waits for an element, and gives a point inside it."""
        place = f"""(words) => {{
          const found = ({FIND})(words);
          found?.scrollIntoView({{ block: "center" }});
          return found?.getClientRects()[0];
        }}"""
        box = wait_for(lambda: self.evaluate(place, words), 60)
        return {"x": int(box["x"]) + 5, "y": int(box["y"]) + 5}

    def act(self, kind, actions):
        self.call(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def click(self, words):
        # Firefox aims a click by what it last painted, which a scroll changes only some frames later.
        self.see(words)
        frames = "(async () => { for (let n = 0; n < 10; n++) await new Promise(requestAnimationFrame); })()"
        self.call("script.evaluate", expression=frames, target={"context": self.context}, awaitPromise=True)
        self.act(
            "pointer",
            [
                {"type": "pointerMove", **self.see(words)},
                *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")),
            ],
        )

    def type(self, label, text):
        self.click(label)
        self.act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])
