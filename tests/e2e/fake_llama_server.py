"""A stand-in for llama-server, and for other chat servers, with faults that a test chooses.

It takes llama-server's flags. A request is either a "board" (a question about a game
position) or a "probe" (a simple question by which the runner checks the server). A
constraint is a request field that forces the reply's format: "schema", "grammar" or "json".

Its model file is a JSON object of instructions:

  faults        the fault at the nth board, counted across restarts: a name from LASTING,
                ERRORS or Handler's methods, or the [status, error] to send
  every         [n, fault]: a fault at every nth board
  poison        a text: a board whose prompt contains it causes the fault "empty"
  replies       texts to answer boards with, in turn, in place of a legal move
  answers       lists of texts: a board gets the last text of the first list whose other texts
                are all in its picture's URL or in its prompt
  script        for the forge (the tool in which models write programs): any request but the
                text probe counts as a board, and gets the next of these texts or messages
  make          the brand of server whose endpoints it adds: "llama", "router" or "ollama"
  nature        it picks a random square from all ("uniform"), from a fixed few
                ("favourites"), or from those marked as legal in the picture ("rings")
  reading       its reply when asked to write down the board
  from_birth    a fault that it has from every start
  obeys         the constraints that work; any other is ignored, or refused if it is "schema"
  load_seconds  how long it is loading
  paced         the nth board is answered only once the file "go" holds n or more
  company       n: the nth board waits until the next has arrived, and that one waits for the
                nth board's fault, so that both requests meet it
  think_seconds how long a board takes
  stranger      at its first start it acts as if another server had taken its port. With
                "exits" it fails to start, and with "stays" it poses as that other server
  key           the API key that it requires
  thinks        its thinking tokens: [for a board, for any other question]
  thoughts      where the reply has its thinking: "hidden", "field" or "inline"
  on_request    it thinks only if the request has enable_thinking
  silenced_by   the constraints under which it does not think
  context       the tokens that a prompt and its reply can have together
  refuses       the fields of a request that it answers with status 400
  picture_tokens  what a picture adds to the prompt's tokens, which are then counted by words;
                without this, every prompt has the same count
  cost          what it says that each request costs
  max_open      it answers 429 while it has more open requests than this
  token_seconds the time between two events of a board's stream
  probe_token_seconds  the same for any other question
  whole         it ignores "stream", and sends each reply whole
  upstreams     the providers that take turns to answer, unless the request names its own
  capabilities  the model's capabilities, as Ollama's /api/show lists them

The files "served" and "digest", if they exist, change the model name and the Ollama digest
that it reports.

Without instructions it plays a square that is marked as legal by a yellow ring. Beside the
model file it logs each request to MODEL.requests, and each start and SIGTERM to "lives".
"""

from __future__ import annotations

import argparse
import base64
import fcntl
import json
import os
import random
import signal
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Faults that last until a restart, with what is then answered.
LASTING = {"empty": "", "G": "G" * 40, "?": "?" * 8, "stall": None, "blind": None}
# A server that guesses is blind too, but it still answers a board with a move.
LASTING["guess"] = None
ERRORS: dict[str, tuple[int, Json]] = {
    "429": (429, {"message": "Slow down"}),
    "500": (500, {"message": "Something went wrong"}),
    "401": (401, {"message": "Invalid API Key"}),
    "no-mmproj": (500, {"message": "image input is not supported - hint: mmproj"}),
    "overflow": (400, {"message": "too long", "type": "exceed_context_size_error"}),
}

SQUARES = [column + row for row in "12345678" for column in "ABCDEFGH"]
FAVOURITES = ["B7", "C1", "G6", "H3", "D2", "H7"]

parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
parser.add_argument("-m", type=Path, default=Path("model.gguf").absolute())
parser.add_argument("--port", type=int)
parser.add_argument("-a", default="fake")
flags, _ = parser.parse_known_args()
model: Path = flags.m
orders: Json = json.loads(model.read_text())
born = time.monotonic()
broken: str | None = orders.get("from_birth")
is_stranger = False
company_came = threading.Event()
loaded: set[str] = set()
open_requests: set[int] = set()

PROMPT_TOKENS = 130
THOUGHT = "hm "


def append(path: Path, entry: Json) -> int:
    """Add a line, and return the file's size before it."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        file.write(json.dumps(entry) + "\n")
        return size


def ringed_squares(png: bytes) -> list[str]:
    """Find the squares with yellow pixels. The PNG must have a palette and one data chunk."""
    size = int.from_bytes(png[16:20], "big")
    palette = png[png.index(b"PLTE") + 4 :]
    data = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    margin, stride, row = size // 16, size + 1, b""
    found = set()
    for y in range(size):
        # A row has a filter only if it repeats the row above.
        if data[y * stride] == 0:
            row = data[y * stride + 1 : (y + 1) * stride]
        for x, index in enumerate(row):
            red, green, blue = palette[3 * index : 3 * index + 3]
            if red > 230 and green > 180 and blue < 40:
                column, line = ((at - margin) * 8 // (size - 2 * margin) for at in (x, y))
                found.add(8 * line + column)
    return [SQUARES[square] for square in sorted(found)]


def constraint_of(body: Json) -> str | None:
    kinds = {"json_schema": "schema", "json_object": "json"}
    asked = body.get("response_format", {}).get("type")
    return "grammar" if "grammar" in body else kinds.get(asked)


def first_answer(body: Json) -> Json:
    """Return the first answer that the request's schema allows, or A1 if it has no schema."""
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema is None:
        return {"move": "A1"}
    return {key: field["enum"][0] for key, field in schema["properties"].items()}


def beside(name: str, default: str) -> str:
    path = model.with_name(name)
    return path.read_text() if path.exists() else default


def thinking_tokens(body: Json, is_board: bool) -> int:
    is_asked = body.get("chat_template_kwargs", {}).get("enable_thinking", False)
    is_silenced = constraint_of(body) in orders.get("silenced_by", [])
    if is_silenced or (orders.get("on_request") and not is_asked):
        return 0
    return int(orders.get("thinks", [0, 0])[0 if is_board else 1])


def prompt_tokens(body: Json) -> int:
    if "picture_tokens" not in orders:
        return PROMPT_TOKENS
    content = body["messages"][0]["content"]
    if isinstance(content, str):
        return len(content.split())
    return len(content[1]["text"].split()) + int(orders["picture_tokens"])


def upstream(body: Json) -> str | None:
    allowed = body.get("provider", {}).get("only") or orders.get("upstreams", [None])
    requests = model.with_suffix(".requests").read_text().count("\n")
    name: str | None = allowed[requests % len(allowed)]
    return name


def own_pages() -> Json:
    listed = [{"id": name, "status": {"value": "loaded"}} for name in loaded]
    details = {"digest": beside("digest", "d1"), "context_length": orders.get("context")}
    pages: dict[str, Json] = {
        "llama": {"/props": {"default_generation_settings": {}}},
        "router": {"/props": {"role": "router"}, "/models": {"data": listed}},
        "ollama": {
            "/api/ps": {"models": [{"name": f"{name}:latest"} | details for name in loaded]}
        },
    }
    return pages.get(orders.get("make", ""), {})


class Handler(BaseHTTPRequestHandler):
    body: Json
    is_board: bool
    fault: Any = None

    def log_message(self, *_: Any) -> None:
        pass

    def send(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        if status == 429:
            self.send_header("Retry-After", "0.4")
        self.end_headers()
        self.wfile.write(data)

    def say(self, text: str | Json, finish: str = "stop") -> None:
        message: Json = {"content": text} if isinstance(text, str) else text
        thought = thinking_tokens(self.body, self.is_board)
        written = thought + len(text)
        room: int = self.body.get("max_tokens") or self.body.get("max_completion_tokens", 10**9)
        room = min(room, orders.get("context", 10**9) - PROMPT_TOKENS)
        # Ollama is not cut off by a full context: it drops the oldest tokens and continues.
        if thought and written > room and orders.get("make") != "ollama":
            message, finish, thought, written = {"content": ""}, "length", room, room
        steps = "".join(f"{THOUGHT}{step} " for step in range(thought // 3))
        if thought and orders.get("thoughts") == "field":
            message = {"reasoning_content": steps} | message
        elif thought and orders.get("thoughts") == "inline":
            message = {"content": f"<think>{steps}</think>{message['content']}"}
        usage = {"prompt_tokens": prompt_tokens(self.body), "completion_tokens": written}
        rest: Json = {"model": beside("served", flags.a)}
        rest["usage"] = usage | {"cost": orders.get("cost")}
        if "upstreams" in orders:
            rest["provider"] = "Z" if self.fault == "misrouted" else upstream(self.body)
        if self.body.get("stream") and not orders.get("whole"):
            return self.stream(message, finish, rest)
        self.send(200, {"choices": [{"finish_reason": finish, "message": message}]} | rest)

    def stream(self, message: Json, finish: str, rest: Json) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        pieces = [
            {key: text[at : at + 40]}
            for key, text in message.items()
            for at in range(0, len(text), 40)
        ]
        events = [{"choices": [{"delta": piece}]} for piece in pieces]
        for event in [*events, {"choices": [{"delta": {}, "finish_reason": finish}]} | rest]:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            time.sleep(orders.get("token_seconds" if self.is_board else "probe_token_seconds", 0))
            while self.fault == "stall-midway":
                self.wfile.write(b": still here\n\n")
                time.sleep(0.1)
            while self.fault == "loop":
                repeat = {"choices": [{"delta": {"content": "Is it C4? No. " * 9}}]}
                self.wfile.write(f"data: {json.dumps(repeat)}\n\n".encode())
                time.sleep(0.05)
            if self.fault == "break-midway":
                return
        self.wfile.write(b"data: [DONE]\n\n")

    def do_GET(self) -> None:
        if time.monotonic() - born < orders.get("load_seconds", 0):
            self.send(503, {"error": {"message": "Loading model"}})
        elif (page := own_pages().get(self.path)) is not None:
            self.send(200, page)
        else:
            name = "stranger" if is_stranger else flags.a
            self.send(200, {"status": "ok", "data": [{"id": name}]})

    def do_POST(self) -> None:
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        open_requests.add(id(self))
        try:
            self.answer(self.body)
        finally:
            open_requests.remove(id(self))

    def answer(self, body: Json) -> None:
        global broken
        if self.path == "/api/show":
            return self.send(200, {"capabilities": orders.get("capabilities")})
        if self.path == "/models/unload" or body.get("keep_alive") == 0:
            # The real llama-server and Ollama both answer before the model is unloaded.
            threading.Timer(0.2, loaded.discard, [body["model"]]).start()
            return self.send(200, {"success": True})
        loaded.add(body["model"])
        content = body["messages"][0]["content"]
        has_image = isinstance(content, list)
        text: str = content[1]["text"] if has_image else content
        # The picture probe asks for a colour, and the text probe for the capital of France. A
        # board that is given as text has a line of column labels.
        is_board = "colour is" not in text if has_image else "A B C D" in text or "0 1 2 3" in text
        is_board = is_board or ("script" in orders and "France" not in text)
        self.is_board = is_board
        kind = "board" if is_board else "probe"
        entry = {"kind": kind, "stranger": is_stranger, "headers": dict(self.headers)}
        entry["open"] = len(open_requests)
        refused = next((it for it in orders.get("refuses", []) if it in body), None)
        is_busy = len(open_requests) > orders.get("max_open", 10**9)
        # Each board adds a line to a file, so that the count survives a restart. It is counted
        # before it is logged, because a test may kill the server as soon as it sees the log.
        is_counted = is_board and not refused and not is_busy
        number = append(model.with_suffix(".count"), {}) // len("{}\n") + 1 if is_counted else 0
        append(
            model.with_suffix(".requests"),
            entry | {"body": body, "loaded": [*loaded], "process": os.getpid()},
        )
        if refused:
            return self.send(400, {"error": {"message": f"Unsupported parameter: '{refused}'"}})
        if is_busy:
            return self.send(429, {"error": ERRORS["429"][1]})

        given = self.headers.get("Authorization")
        if "key" in orders and given != f"Bearer {orders['key']}":
            return self.send(401, {"error": {"message": f"Invalid API Key: {given}"}})
        fault = None
        if kind == "board":
            time.sleep(orders.get("think_seconds", 0))
            while orders.get("paced") and int(model.with_name("go").read_text() or 0) < number:
                time.sleep(0.01)
            if number == orders.get("company"):
                company_came.wait()
            while number - 1 == orders.get("company") and not broken:
                company_came.set()
                time.sleep(0.01)
            period, periodic = orders.get("every", [0, None])
            fault = orders.get("faults", {}).get(str(number))
            fault = periodic if period and number % period == 0 else fault
            fault = "empty" if orders.get("poison", "\0") in text else fault
        if isinstance(fault, list):
            return self.send(fault[0], {"error": fault[1]})
        self.fault = fault
        if fault in ("swap-served", "swap-digest"):
            model.with_name(fault.removeprefix("swap-")).write_text("another")
        broken = fault if fault in LASTING else broken
        if fault == "crash":
            print("GGML_ASSERT failed", file=sys.stderr, flush=True)
            os._exit(134)
        if fault == "freeze":
            # Signal this thread. A signal to the process could let this thread answer first.
            signal.raise_signal(signal.SIGSTOP)
        if broken == "stall" or fault == "hang-once":
            threading.Event().wait()
        if broken == "guess" and is_board:
            return self.say(json.dumps({"move": "D4", "black": ["A1"], "white": []}))
        if broken in ("blind", "guess") and has_image:
            return self.say("A photo of a cat.")
        if broken and (noise := LASTING.get(broken)) is not None:
            return self.say(noise, "length")
        if error := ERRORS.get(fault or (has_image and broken) or ""):
            return self.send(error[0], {"error": error[1]})
        if fault == "silent":
            return self.say("")
        if fault == "noise-once":
            return self.say("GGGGGGGG")
        if fault == "cut":
            return self.say("Perhaps D3, or", "length")
        if kind == "board":
            url = content[0]["image_url"]["url"] if has_image else None
            return self.answer_board(url, text, number)
        self.answer_probe(has_image, body)

    def answer_board(self, url: str | None, text: str, number: int) -> None:
        if script := orders.get("script"):
            return self.say(script[number - 1])
        for *parts, reply in orders.get("answers", []):
            if all(part in f"{url}{text}" for part in parts):
                return self.say(reply)
        if '{"black"' in text or '{"rows"' in text:
            return self.say(orders.get("reading", '{"black": [], "white": []}'))
        if replies := orders.get("replies"):
            return self.say(replies[number % len(replies)])
        nature = orders.get("nature")
        if nature in ("uniform", "favourites"):
            squares = SQUARES if nature == "uniform" else FAVOURITES
        else:
            squares = ringed_squares(base64.b64decode(url.split(",")[1])) if url else []
        untried = [square for square in squares or SQUARES if square not in text]
        square = random.Random(number).choice(untried) if nature else untried[0]
        self.say(json.dumps({"move": square}))

    def answer_probe(self, has_image: bool, body: Json) -> None:
        constraint = constraint_of(body)
        if constraint in orders.get("obeys", ["schema"]):
            self.say(json.dumps(first_answer(body)))
        elif constraint == "schema":
            self.send(400, {"error": {"message": "Failed to initialize samplers"}})
        else:
            self.say("Red." if has_image else "Paris.")


def main() -> None:
    global is_stranger
    lives = model.with_name("lives")
    life: Json = {"model": model.stem, "event": "start", "args": sys.argv[1:]}
    is_first = append(lives, life | {"environment": dict(os.environ)}) == 0
    if is_first and orders.get("stranger") == "exits":
        sys.exit("couldn't bind HTTP server socket")
    is_stranger = is_first and orders.get("stranger") == "stays"

    def stop(*_: object) -> None:
        append(lives, life | {"event": "stop"})
        os._exit(0)

    signal.signal(signal.SIGTERM, stop)
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", flags.port), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
