"""What the two benchmarks of `heed serve` share."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def common_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", help="a model's folder or name")
    parser.add_argument("texts", type=Path, help="a file with one text a line")
    parser.add_argument("--heed", default=str(Path(__file__).parents[2] / "build" / "heed"))
    parser.add_argument("--int8", action="store_true")
    return parser


def command(arguments: argparse.Namespace, name: str, *flags: str) -> list[str]:
    return [arguments.heed, name, arguments.model, "--json", *flags, *(["--int8"] if arguments.int8 else [])]


def read_texts(path: Path) -> list[str]:
    return path.read_text().removesuffix("\n").split("\n")


def predict(arguments: argparse.Namespace, path: Path) -> list[bytes]:
    """The line that `heed predict --json` prints for each line of the file."""
    run = subprocess.run(
        command(arguments, "predict", "--lines", "--input", str(path)), capture_output=True, check=True
    )
    return run.stdout.splitlines()


def request(body: bytes, headers: str = "Host: localhost\r\n") -> bytes:
    return f"POST /predict HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


def texts_body(texts: list[str]) -> bytes:
    return json.dumps({"texts": texts}).encode()


@contextmanager
def server(arguments: argparse.Namespace, *flags: str) -> Iterator[tuple[int, int]]:
    """Gives the port and the process id of a server on loopback, which must then exit cleanly."""
    with subprocess.Popen(command(arguments, "serve", "--port", "0", *flags), stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield json.loads(process.stdout.readline())["port"], process.pid
        finally:
            process.terminate()
    if process.returncode != 0:
        raise SystemExit(f"the server exited with {process.returncode}")
