"""Stand-ins for GitHub and GitLab that give short pages, throttle, and refuse."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

PAGE = 2


class Forge:
    def __init__(self, head):
        self.head, self.requests, self.threads = head, [], []
        self.comments = [self.comment("someone", text) for text in ("One.", "Two.", "<!-- onrecord summary -->")]
        # The lines that take no comment, and whether the next comment is stored and then answered with an error.
        self.refused_lines, self.loses_an_answer = set(), False
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "null")
                assert self.headers["Authorization"] == "Bearer the-token"
                status, answer = forge.answer(self.command, urlsplit(self.path), body)
                self.send_response(status)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            do_GET = do_POST = do_PUT = do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}/team/shop.git"

    def comment(self, author, body):
        self.last_id = getattr(self, "last_id", 0) + 1
        return {"id": self.last_id, "body": body, "user": {"login": author}, "author": {"username": author}}

    def answer(self, method, url, body):
        self.requests.append((method, url.path, body))
        if len(self.requests) % 4 == 0:
            return 429, {"message": "slow down"}
        start = (int(parse_qs(url.query).get("page", ["1"])[0]) - 1) * PAGE
        refs = {f"{end}_sha": self.head for end in ("base", "start", "head")}
        pulls = [
            {"id": n, "number": n, "iid": n, "sha": sha, "head": {"sha": sha}, "diff_refs": refs}
            for n, sha in enumerate(["a", "b", self.head], 5)
        ]
        end = re.sub(r"^/api(/v[34])?/(repos/team/shop/|projects/team%2Fshop/)?", "", url.path)
        end = end.replace("merge_requests/7/notes", "issues/7/comments").replace("merge_requests", "pulls")
        match method, end.split("/"):
            case "GET", ["user"]:
                return 200, {"login": "me", "username": "me"}
            case "GET", ["pulls"]:
                return 200, pulls[start : start + PAGE]
            case "GET", ["pulls", "7"]:
                return 200, pulls[-1]
            case "GET", ["issues", "7", "comments"]:
                return 200, self.comments[start : start + PAGE]
            case "POST", ["issues", "7", "comments"]:
                self.comments.append(self.comment("me", body["body"]))
            case ("PATCH", ["issues", "comments", number]) | ("PUT", ["issues", "7", "comments", number]):
                next(one for one in self.comments if one["id"] == int(number)).update(body)
            case "GET", ["pulls", "7", "discussions"]:
                return 200, [{"id": str(one["id"]), "notes": [one]} for one in self.threads[start : start + PAGE]]
            case "POST", ["pulls", "7", "comments" | "discussions"]:
                if (body.get("line") or body["position"]["new_line"]) in self.refused_lines:
                    return 422, {"message": "the line is not in the diff"}
                self.threads.append(self.comment("me", body["body"]) | {"resolved": False})
                if self.loses_an_answer:
                    self.loses_an_answer = False
                    return 502, {}
            case "PUT", ["pulls", "7", "discussions", number]:
                next(one for one in self.threads if one["id"] == int(number)).update(body)
            case "POST", ["graphql"]:
                return 200, self.graphql(body["variables"])
            case _:
                return 404, {}
        return 201, {}

    def graphql(self, variables):
        if "id" in variables:
            next(one for one in self.threads if one["id"] == int(variables["id"]))["resolved"] = True
            return {"data": {}}
        start = int(variables["after"] or 0)
        nodes = [
            {
                "id": str(one["id"]),
                "isResolved": one["resolved"],
                "comments": {"nodes": [one | {"viewerDidAuthor": True}]},
            }
            for one in self.threads[start : start + PAGE]
        ]
        page = {"hasNextPage": start + PAGE < len(self.threads), "endCursor": str(start + PAGE)}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": {"nodes": nodes, "pageInfo": page}}}}}
