"""A scripted model server on loopback: Anthropic Messages, OpenAI Responses and Chat, and Gemini.

The keys of a plan, all optional:

    text        the final answer
    texts       final answers to give first, one for each turn
    served      the model's name in the response; by default, the one that was asked for
    headers     more response headers
    calls       tool calls to make, one for each request, before the final answer. The file_path PLAN_FILE stands for
                the one that Claude Code names in plan mode
    status      answer with this HTTP error
    cut         "drop" closes the socket in mid-stream; "eof" ends the body before its closing events
    stop        "length" finishes with the protocol's reason for a token limit
    stops       the same, for the first answers only
    held        answer only once the mock's `release` is set
"""

import base64
import hashlib
import itertools
import json
import re
import struct
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.project import verdict

TOKENS_IN, TOKENS_OUT = 120, 7
CUT = object()  # marks the place in a stream where a cut happens


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


# Each protocol returns (non-streaming body, list of stream events).


def anthropic(n, model, text, call, length):
    if call:
        block = {"type": "tool_use", "id": f"toolu_mock{n}", "name": call["name"], "input": call["args"]}
        start = {**block, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in halves(json.dumps(call["args"]))]
    else:
        block, start = {"type": "text", "text": text}, {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": p} for p in halves(text)]
    stop = {"stop_reason": "tool_use" if call else "max_tokens" if length else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    whole = {
        "id": f"msg_mock{n}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        **stop,
        "usage": usage,
    }
    opening = {**whole, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    return whole, [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": deltas[0]},
        CUT,
        {"type": "content_block_delta", "index": 0, "delta": deltas[1]},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": TOKENS_OUT}},
        {"type": "message_stop"},
    ]


def responses(n, model, text, call, length):
    if call:
        item = {"id": f"fc_mock{n}", "call_id": f"call_mock{n}", "name": call["name"], "status": "completed"}
        item |= {"namespace": call["namespace"]} if "namespace" in call else {}
        if "input" in call:
            item.update(type="custom_tool_call", input=call["input"])
        else:
            item.update(type="function_call", arguments=json.dumps(call["args"]))
        start, middle = item, [CUT]
    else:
        item = {
            "id": f"msg_mock{n}",
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
        start = {**item, "status": "in_progress", "content": []}
        first, second = (
            {
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "output_index": 0,
                "content_index": 0,
                "delta": p,
            }
            for p in halves(text)
        )
        middle = [first, CUT, second]
    whole = {
        "id": f"resp_mock{n}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "completed",
        "output": [item],
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT},
    }
    if length:
        whole.update(status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    return whole, [
        {"type": "response.created", "response": {**whole, "status": "in_progress", "output": [], "usage": None}},
        {"type": "response.output_item.added", "output_index": 0, "item": start},
        *middle,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response." + whole["status"], "response": whole},
    ]


def chat(n, model, text, call, length):
    head = {"id": f"chatcmpl-mock{n}", "created": int(time.time()), "model": model}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    finish = "tool_calls" if call else "length" if length else "stop"

    def chunk(delta, reason=None):
        return {
            **head,
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
        }

    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["args"])}
        message = {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"index": 0, "id": f"call_mock{n}", "type": "function", "function": function}],
        }
        middle = [chunk(message), CUT]
    else:
        message = {"role": "assistant", "content": text}
        first, second = halves(text)
        middle = [chunk({"role": "assistant", "content": first}), CUT, chunk({"content": second})]
    whole = {
        **head,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    return whole, [*middle, chunk({}, finish), {**chunk({}), "choices": [], "usage": usage}, "[DONE]"]


def gemini(n, model, text, call, length):
    def chunk(part, last=True):
        out = {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}],
            "modelVersion": model,
            "responseId": f"mock{n}",
        }
        if last:
            out["candidates"][0]["finishReason"] = "MAX_TOKENS" if length else "STOP"
            out["usageMetadata"] = {
                "promptTokenCount": TOKENS_IN,
                "candidatesTokenCount": TOKENS_OUT,
                "totalTokenCount": TOKENS_IN + TOKENS_OUT,
            }
        return out

    if call:
        whole = chunk({"functionCall": {"name": call["name"], "args": call["args"]}})
        return whole, [CUT, whole]
    first, second = halves(text)
    return chunk({"text": text}), [chunk({"text": first}, last=False), CUT, chunk({"text": second})]


def error_body(protocol, status):
    kind, code, google = {
        401: ("authentication_error", "invalid_api_key", "UNAUTHENTICATED"),
        404: ("not_found_error", "model_not_found", "NOT_FOUND"),
        429: ("rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED"),
        529: ("overloaded_error", "server_is_overloaded", "UNAVAILABLE"),
    }.get(status, ("api_error", "server_error", "INTERNAL"))
    message = f"mock {kind}"
    if protocol is anthropic:
        return {"type": "error", "error": {"type": kind, "message": message}}
    if protocol is gemini:
        return {"error": {"code": status, "message": message, "status": google}}
    return {"error": {"type": kind, "code": code, "message": message}}


ROUTES = [
    (r"/messages$", anthropic),
    (r"/responses$", responses),
    (r"/chat/completions$", chat),
    (r":(streamG|g)enerateContent$", gemini),
]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def read_body(self):
        if "chunked" in self.headers.get("Transfer-Encoding", ""):
            raw = b""
            while size := int(self.rfile.readline().split(b";")[0], 16):
                raw += self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        else:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            return json.loads(raw or "{}")
        except ValueError:
            return {"_not_json": len(raw)}

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, status, body, headers=(), cut=False):
        raw = json.dumps(body).encode()
        self.begin(status, {"Content-Type": "application/json", "Content-Length": str(len(raw)), **dict(headers)})
        if self.command != "HEAD":
            self.wfile.write(raw[: len(raw) // 2] if cut else raw)
        if cut:
            self.close_connection = True

    def send_stream(self, events, headers, cut):
        self.begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked", **headers})
        for event in events:
            if event is CUT:
                if cut:
                    break
                continue
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            raw = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(raw), raw))
        if cut == "drop":
            time.sleep(0.2)  # let the client consume the first half
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def messages(self):
        """The JSON messages of a WebSocket, until it closes."""
        message = b""
        while len(head := self.rfile.read(2)) == 2 and head[0] & 15 != 8:
            size = head[1] & 127
            size = int.from_bytes(self.rfile.read(2 if size == 126 else 8), "big") if size > 125 else size
            mask = self.rfile.read(4)
            payload = bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.rfile.read(size)))
            message += payload if head[0] & 15 < 8 else b""
            if head[0] & 128 and message:
                yield json.loads(message)
                message = b""

    def serve_websocket(self):
        proof = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").encode())
        accept = base64.b64encode(proof.digest()).decode()
        self.begin(101, {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})
        self.close_connection = True
        for body in self.messages():
            main = body.get("generate") is not False
            self.server.requests.append({"path": "websocket", "main": main, "body": body})
            whole, events = self.server.reply(responses, body["model"], main)
            if not main:
                # A warm-up names the model that was asked for, whichever answers later.
                events = [{"type": "response.completed", "response": {**whole, "model": body["model"], "output": []}}]
            for raw in (json.dumps(event).encode() for event in events if event is not CUT):
                size = struct.pack("!BH", 126, len(raw)) if len(raw) > 125 else bytes([len(raw)])
                self.wfile.write(b"\x81" + size + raw)

    def answer(self):
        if self.headers.get("Upgrade", "").lower() == "websocket":
            return self.serve_websocket()
        mock, path, body = self.server, urlsplit(self.path).path, self.read_body()
        protocol = next((p for pattern, p in ROUTES if re.search(pattern, path) and self.command == "POST"), None)
        model = re.search(r"models/([^:]+)", path)[1] if protocol is gemini else body.get("model")
        # A side call offers no tools. Codex may carry its own inside `input`.
        offers_tools = any(t != {"functionDeclarations": []} for t in body.get("tools") or [])
        main = bool(protocol) and (offers_tools or protocol is responses)
        mock.requests.append({"path": path, "main": main, "body": body, "key": self.headers.get("x-api-key")})
        if path.endswith(("/count_tokens", ":countTokens")):
            return self.send_json(200, {"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN})
        if not protocol:
            return self.send_json(404, {"error": {"message": "no such route"}})

        headers, cut = mock.plan.get("headers", {}), main and mock.plan.get("cut")
        if status := mock.plan.get("status"):
            return self.send_json(status, error_body(protocol, status), headers)
        whole, events = mock.reply(protocol, model, main)
        if body.get("stream") or "streamGenerateContent" in path:
            self.send_stream(events, headers, cut)
        else:
            self.send_json(200, whole, headers, cut)

    do_GET = do_HEAD = do_POST = answer


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.ids = f"http://127.0.0.1:{self.server_port}", itertools.count(1)
        self.follow()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def follow(self, **plan):
        self.plan, self.requests, self.release = json.loads(json.dumps(plan)), [], threading.Event()

    def reply(self, protocol, model, main):
        if not main:
            # What Gemini's router asks for; any other side call takes it as prose.
            routed = {"complexity_score": 1, "complexity_reasoning": "", "model_choice": "flash", "reasoning": ""}
            return protocol(next(self.ids), model, json.dumps(routed), None, False)
        plan = self.plan
        if plan.get("held"):
            self.release.wait(120)
        call = plan["calls"].pop(0) if plan.get("calls") else None
        if call and call.get("args", {}).get("file_path") == "PLAN_FILE":
            call["args"]["file_path"] = re.search(r"/[^ ]*/\.claude/plans/[\w-]+\.md", self.heard())[0]
        text, is_cut_off = plan.get("text", verdict()), plan.get("stop") == "length"
        is_cut_off = plan["stops"].pop(0) == "length" if plan.get("stops") else is_cut_off
        text = plan["texts"].pop(0) if plan.get("texts") and not call else text
        return protocol(next(self.ids), plan.get("served", model), text, call, is_cut_off)

    def heard(self):
        return json.dumps([request["body"] for request in self.requests])

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # clients hang up freely
            super().handle_error(request, address)
