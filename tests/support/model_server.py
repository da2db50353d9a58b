"""An OpenAI-style server on loopback whose replies a test scripts. Scripted replies prove mechanics, not quality.

with ModelServer([call("read_file", path="a.py"), say("Done.")]) as server:
    server.configure(home)

The script is a list of replies, whose last one repeats, or a function from a `Request` to a reply.
"""

import json
import queue
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def say(text):
    return {"text": text}


def call(name, /, **arguments):
    return {"calls": [(name, arguments)]}


def hand_off(**fields):
    """As a tool call or as JSON text, whichever the request asks for."""
    return {"hand_off": fields}


def http_error(status, message="scripted failure", **headers):
    return {"status": status, "message": message, "headers": headers}


class Request(dict):
    @property
    def system(self):
        return self["messages"][0]["content"]

    @property
    def prompt(self):
        """The newest user message."""
        return next(m["content"] for m in reversed(self["messages"]) if m["role"] == "user")

    @property
    def text(self):
        return "\n".join(message["content"] or "" for message in self["messages"])

    @property
    def last(self):
        return self["messages"][-1]["content"]

    @property
    def step(self):
        """How many replies the model has given since the newest user message."""
        roles = [message["role"] for message in reversed(self["messages"])]
        return roles[: roles.index("user")].count("assistant")

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.get("tools", [])]

    @property
    def tokens(self):
        return len(json.dumps([self["messages"], self.get("tools", "")])) // 4


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, script, models=("coder",), delay_s=0, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.models, self.delay_s = script, models, delay_s
        self.requests, self.arrivals, self.billed = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._lock = threading.Lock()
        self._in_hand = queue.Queue()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # a client that was cancelled or killed
            raise

    def process_request(self, request, client_address):
        self._in_hand.put(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self._in_hand.task_done()

    def settle(self):
        """Waits until every connection made so far has been dealt with. They are accepted in order."""
        with closing(HTTPConnection("127.0.0.1", self.server_port)) as last:
            last.request("GET", "/")
            last.getresponse().read()
        self._in_hand.join()

    def provider_toml(self, provider="box"):
        return f'[providers.{provider}]\nkind = "openai-compatible"\nbase_url = "{self.url}"\n'

    def configure(self, home, extra=""):
        """`extra` continues the provider's table."""
        (home / "config.toml").write_text(f"discover = false\n{self.provider_toml()}{extra}")
        return self

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            self.arrivals.append(time.monotonic())
            number = len(self.requests)
        if callable(self.script):
            return number, self.script(request)
        return number, self.script[min(number, len(self.script)) - 1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path != "/v1/models":
            return self._send(404, "{}")
        return self._send(200, json.dumps({"data": [{"id": name, "object": "model"} for name in self.server.models]}))

    def do_POST(self):
        body = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(body) < length:
            raise ConnectionError
        request = Request(json.loads(body))
        number, reply = self.server.reply_to(request)
        time.sleep(self.server.delay_s)
        if "status" in reply:
            return self._send(reply["status"], json.dumps({"error": {"message": reply["message"]}}), **reply["headers"])
        if "hand_off" in reply:
            fields = reply["hand_off"]
            reply = reply | (call("hand_off", **fields) if "hand_off" in request.tools else say(json.dumps(fields)))
        calls = [
            {
                "index": at,
                "id": f"c{number:05}{at:03}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for at, (name, arguments) in enumerate(reply.get("calls", []))
        ]
        delta = {"content": reply.get("text", "")} | ({"tool_calls": calls} if calls else {})
        delta |= {"reasoning_content": reply["reasoning"]} if "reasoning" in reply else {}
        usage = {"prompt_tokens": request.tokens, "completion_tokens": reply.get("tokens", len(json.dumps(delta)) // 4)}
        self.server.billed.append((request["model"], usage["prompt_tokens"], usage["completion_tokens"]))
        choice = {"index": 0, "delta": delta, "finish_reason": reply.get("finish", "tool_calls" if calls else "stop")}
        body = {"model": request["model"], "choices": [choice], "usage": usage if reply.get("usage", True) else None}
        if not request.get("stream"):
            choice["message"] = {"role": "assistant", **choice.pop("delta")}
            return self._send(200, json.dumps(body))
        chunk = json.dumps(body)
        return self._send(200, f"data: {chunk}\n\ndata: [DONE]\n\n", **{"Content-Type": "text/event-stream"})

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body.encode()),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body.encode())
