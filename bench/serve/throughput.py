"""Compares `heed serve`, under wrk on loopback with one text a request, with `heed predict`."""

import argparse
import json
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from serving import command, common_arguments, predict, read_texts, request, server, texts_body


def predict_rate(arguments: argparse.Namespace, folder: Path, count: int) -> float:
    """Texts a second, without the time that the program takes to start and give a first answer."""
    seconds = []
    for path in (folder / "one.txt", arguments.texts):
        start = time.perf_counter()
        predict(arguments, path)
        seconds.append(time.perf_counter() - start)
    return (count - 1) / (seconds[1] - seconds[0])


def wrk(port: int, folder: Path, clients: int, seconds: int) -> dict[str, float]:
    script = Path(__file__).with_name("requests.lua")
    flags = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
    output = subprocess.check_output(["wrk", *flags, f"http://127.0.0.1:{port}/predict", "--", folder / "bodies"])
    result: dict[str, float] = json.loads(output.splitlines()[-1])
    if result["errors"]:
        raise SystemExit(output.decode())
    return result


def lone_times(arguments: argparse.Namespace, port: int, texts: list[str]) -> tuple[list[float], list[float]]:
    """Each text's milliseconds through predict's pipe and through the server, in turn, so that noise hits both."""
    piped, served = [], []
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command(arguments, "predict", "--lines"), stdin=pipe, stdout=pipe) as process,
        socket.create_connection(("127.0.0.1", port)) as client,
    ):
        assert process.stdin and process.stdout
        for text in texts:
            message = request(texts_body([text]))
            time.sleep(0.002)  # So that the other's threads have stopped polling.
            start = time.perf_counter()
            process.stdin.write(text.encode() + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline().rstrip()
            piped.append(1000 * (time.perf_counter() - start))
            time.sleep(0.002)
            start = time.perf_counter()
            client.sendall(message)
            reply = client.recv(1 << 20)
            served.append(1000 * (time.perf_counter() - start))
            if answer not in reply:
                raise SystemExit(f"the answers to {text!r} differ")
    return piped, served


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=4, help="of each run of wrk")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    texts = read_texts(arguments.texts)
    with tempfile.TemporaryDirectory() as name, server(arguments) as (port, _):
        folder = Path(name)
        (folder / "one.txt").write_text(texts[0] + "\n")
        (folder / "bodies").write_bytes(b"\n".join(texts_body([text]) for text in texts))
        rows = []
        for _ in range(arguments.rounds):
            direct = predict_rate(arguments, folder, len(texts))
            many = wrk(port, folder, arguments.clients, arguments.seconds)
            rows.append((direct, many["rate"], many["rate"] / direct, many["median_ms"], many["p99_ms"]))
        line = "predict {:.0f} texts/s, serve {:.0f}, ratio {:.2f}; latency {:.1f} ms, 99% within {:.1f}"
        for row in rows:
            print(line.format(*row))
        print("Medians:", line.format(*map(statistics.median, zip(*rows, strict=True))))

        print("One client under wrk: median {median_ms:.2f} ms".format(**wrk(port, folder, 1, arguments.seconds)))
        piped, served = lone_times(arguments, port, texts[:400])
        added = statistics.median(b - a for a, b in zip(piped, served, strict=True))
        print(f"One text: pipe {statistics.median(piped):.2f} ms, server {statistics.median(served):.2f} ms", end=", ")
        print(f"median difference {added:.2f} ms")


if __name__ == "__main__":
    main()
