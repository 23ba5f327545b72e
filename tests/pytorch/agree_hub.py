#!/usr/bin/env python3
"""Checks that heed and huggingface_hub each read the cache that the other wrote, and trust the same certificates.

python3 tests/pytorch/agree_hub.py [BUILD FOLDER]

Both talk to a hub on the loopback interface, over TLS. Its certificate comes from the openssl program.
"""

import hashlib
import json
import os
import ssl
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import scan_cache_dir
from published.tiny_encoders import save

BUILD = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2] / "build"
COMMIT = "c" * 40
LOAD = "import transformers as t; t.AutoTokenizer.from_pretrained('us/tiny'); t.AutoModel.from_pretrained('us/tiny')"
scratch = tempfile.TemporaryDirectory()
root = Path(scratch.name)
model = save(root / "model", shard="4KB")


def git_hash(body: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()


def tree_entry(file: Path) -> dict[str, object]:
    return {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": git_hash(file.read_bytes())}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        file = model / self.path.rpartition("/")[2]
        body = file.read_bytes() if file.is_file() else b""
        headers = {"X-Repo-Commit": COMMIT}
        if self.path.startswith("/signed/"):
            status, headers = (200 if self.command == "GET" else 403), {}
        elif self.path.startswith("/api/") and "/tree/" not in self.path:
            status, body = 200, f'{{"id": "us/tiny", "sha": "{COMMIT}"}}'.encode()
        elif self.path.startswith("/api/") and "additional_chat_templates" not in self.path:
            status, body = 200, json.dumps([tree_entry(path) for path in model.iterdir()]).encode()
        elif not body:
            status, headers["X-Error-Code"] = 404, "EntryNotFound"
        elif file.suffix == ".safetensors":
            headers |= {"X-Linked-ETag": f'"{hashlib.sha256(body).hexdigest()}"', "X-Linked-Size": str(len(body))}
            status, headers["Location"], body = 302, f"/signed/{file.name}", b""
        else:
            status, headers["ETag"] = 200, f'"{git_hash(body)}"'
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


certificate, key = root / "trusted/hub.pem", root / "hub.key"
certificate.parent.mkdir()
request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1".split()
subprocess.run([*request, "-out", str(certificate), "-keyout", str(key)], check=True, capture_output=True)
subprocess.run(["openssl", "rehash", str(certificate.parent)], check=True)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificate, key)
server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
HEED = [str(BUILD / "tests/bert_dump"), "us/tiny", str(root / "dump"), "abc"]
PYTHON = [sys.executable, "-c", LOAD]


def errors_of(command: list[str], home: str, **variables: str) -> str:
    variables |= {"HF_HOME": str(root / home), "HF_ENDPOINT": f"https://127.0.0.1:{server.server_port}"}
    result = subprocess.run(command, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True)
    return result.stderr if result.returncode else ""


def snapshot_links(home: str) -> dict[str, Path]:
    return {file.name: file.readlink() for file in (root / home).glob("hub/*/snapshots/*/*")}


assert "TLS certificate" in errors_of(HEED, "untrusting")
for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"):
    trusted = certificate.parent if variable.endswith("DIR") else certificate
    assert not (errors := errors_of(HEED, variable, **{variable: str(trusted)})), errors
for home, writer, reader in (("ours", HEED, PYTHON), ("theirs", PYTHON, HEED)):
    assert not (errors := errors_of(writer, home, SSL_CERT_FILE=str(certificate))), errors
    assert not (errors := errors_of(reader, home, HF_HUB_OFFLINE="1")), errors
    cache = scan_cache_dir(root / home / "hub")
    assert len(cache.repos) == 1 and not cache.warnings, cache.warnings
assert snapshot_links("ours") == snapshot_links("theirs")
print("Each reads the other's cache, and both have the same links.")
