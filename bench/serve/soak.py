"""Sends `heed serve` good and bad requests for a long time, checks every reply, and watches its memory."""

import json
import random
import socket
import struct
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path

from serving import common_arguments, predict, read_texts, request, server, texts_body

CHUNKED = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
BAD = {
    "broken JSON": (request(b'{"texts": ["a"'), 400),
    "not UTF-8": (request(b'{"texts": ["\xff"]}'), 400),
    "deep nesting": (request(b'{"texts": ' + b"[" * 100_000), 400),
    "wrong option": (request(b'{"texts": ["a"], "top": "x"}'), 400),
    "not HTTP": (b"\x16\x03\x01 hello\r\n\r\n", 400),
    "broken chunks": (CHUNKED + b"zz\r\n", 400),
    "other site": (request(b"{}", "Host: localhost\r\nOrigin: http://other.example\r\n"), 403),
    "too many texts": (request(texts_body(["a"] * 3000)), 413),
    "long text": (request(texts_body(["a" * 200_000])), 413),
    "large body": (request(b" " * (5 << 20)), 413),
    "large chunks": (CHUNKED + b"500000\r\n" + b" " * (5 << 20), 413),
    "long header": (request(b"{}", f"Host: localhost\r\nA: {'a' * 20_000}\r\n"), 431),
}


class Client:
    def __init__(self, port: int, texts: list[str], answers: list[bytes], seed: int) -> None:
        self.address = ("127.0.0.1", port)
        self.texts, self.answers = texts, answers
        self.random = random.Random(seed)
        self.connection = socket.create_connection(self.address)
        self.stalled: list[socket.socket] = []

    def exchange(self, message: bytes) -> tuple[int, bytes]:
        self.connection.sendall(message)
        reply = HTTPResponse(self.connection)
        reply.begin()
        body = reply.read()
        if reply.will_close:
            self.connection.close()
            self.connection = socket.create_connection(self.address)
        return reply.status, body

    def act(self) -> str:
        """Does one thing at random, and returns its name. That starts with WRONG if the reply was."""
        rows = self.random.choices(range(len(self.texts)), k=self.random.choice([1, 1, 1, 2, 5, 30]))
        good = request(texts_body([self.texts[row] for row in rows]))
        draw = self.random.random()
        if draw < 0.7:
            status, body = self.exchange(good)
            right = b'{"predictions":[' + b",".join(self.answers[row] for row in rows) + b"]"
            return "good" if status == 200 and body.startswith(right) else "WRONG answer"
        if draw < 0.9:
            name, (message, expected) = self.random.choice(list(BAD.items()))
            status, body = self.exchange(message)
            return name if status == expected and json.loads(body)["error"]["message"] else f"WRONG {name}"
        other = socket.create_connection(self.address)
        if draw < 0.95:
            other.sendall(good)
            other.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # Closes with a reset.
            other.close()
            return "vanished"
        other.sendall(good[: self.random.randrange(len(good))])
        self.stalled.append(other)
        if len(self.stalled) > 10:
            self.stalled.pop(0).close()
        return "stalled"

    def run(self, until: float, pause: float) -> Counter[str]:
        done: Counter[str] = Counter()
        while time.monotonic() < until:
            done[self.act()] += 1
            time.sleep(self.random.uniform(0, 2 * pause))
        for connection in [self.connection, *self.stalled]:
            connection.close()
        return done


def usage(process: int) -> str:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return f"{int(status['VmRSS'].split()[0]) / 1024:.1f} MB resident, {int(status['Threads'])} threads"


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--rate", type=float, default=100, help="the most requests a second, of all clients")
    arguments = parser.parse_args()
    texts, answers = read_texts(arguments.texts), predict(arguments, arguments.texts)
    with server(arguments) as (port, process), ThreadPoolExecutor(arguments.clients) as pool:
        start = time.monotonic()
        until, pause = start + arguments.seconds, arguments.clients / arguments.rate
        runs = [pool.submit(Client(port, texts, answers, seed).run, until, pause) for seed in range(arguments.clients)]
        for tenth in range(1, 11):
            time.sleep(max(0, start + tenth * arguments.seconds / 10 - time.monotonic()))
            print(f"{time.monotonic() - start:4.0f} s: {usage(process)}", flush=True)
        done = sum((run.result() for run in runs), Counter[str]())
    print(f"{done.total()} requests:", dict(done.most_common()))
    if any(name.startswith("WRONG") for name in done):
        raise SystemExit("some replies were wrong")


if __name__ == "__main__":
    main()
