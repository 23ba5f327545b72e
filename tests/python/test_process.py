"""Threads, signals, forks, progress and the command."""

import ast
import contextlib
import http.client
import inspect
import json
import os
import pty
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import heed
from heed import _core, _progress
from support import ENCODER, cnn, python, reviews

TEXTS, POSITIONS = reviews()

# It ends only if it is interrupted. The timer's thread can run only if training has released the GIL.
ENDLESS = """
import os, signal, threading, heed
from support import cnn, reviews
model = cnn().fit(*reviews())
before = model.predict_proba(["great"])
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    model.set_params(epochs=1_000_000).fit(*reviews())
except KeyboardInterrupt:
    print("interrupted", (model.predict_proba(["great"]) == before).all(), cnn().fit(*reviews()).predict(["great"]))
"""


def test_ctrl_c_in_a_terminal_ends_the_training_and_its_bar():
    reader, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as child:
        os.close(terminal)
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while select.select([reader], [], [], 120)[0]:
                shown += os.read(reader, 4096)
        child.kill()
    os.close(reader)
    assert b"\rtraining [" in shown and b" steps/s " in shown
    assert shown.endswith(b"\r\x1b[Kinterrupted True [1]\r\n")


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    def interrupt(self, line):
        if line.startswith("epoch 2/"):
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_progress.Narrator, "note", interrupt)
        cnn().fit(TEXTS, POSITIONS, folder=tmp_path)
    assert not (tmp_path / "config.json").exists()
    cnn().fit(TEXTS, POSITIONS, folder=tmp_path, resume=True)
    assert np.array_equal(heed.load(tmp_path).predict_proba(TEXTS), cnn().fit(TEXTS, POSITIONS).predict_proba(TEXTS))


def test_only_verbose_writes_to_a_log(capfd):
    cnn().fit(TEXTS, POSITIONS)
    assert capfd.readouterr() == ("", "")
    cnn(verbose=True).fit(TEXTS, POSITIONS)
    assert "epoch 6/6: loss" in capfd.readouterr().err


def test_a_notebook_gets_one_bar_and_the_explanation(tmp_path):
    from jupyter_client.manager import start_new_kernel

    cell = """
import heed._progress
from support import cnn, reviews
heed._progress.SECONDS_BEFORE_A_BAR = 0
cnn().fit(*reviews()).explain("great plot")
"""
    messages = []
    kernel, client = start_new_kernel(env=os.environ | {"IPYTHONDIR": str(tmp_path)})
    try:
        client.execute_interactive(cell, output_hook=messages.append, timeout=120)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
        kernel.context.destroy()
    shown = [(one["msg_type"], one["content"]["data"]["text/html"]) for one in messages if "data" in one["content"]]
    assert [kind for kind, _ in shown].count("display_data") == 1
    assert "<progress" in shown[0][1]
    assert shown[-2] == ("update_display_data", "")
    assert shown[-1][0] == "execute_result" and ">great</span>" in shown[-1][1]


def test_threads_share_a_model_and_train_side_by_side(classifier):
    expected = classifier.predict_proba(TEXTS)
    together = threading.Barrier(4)

    def work(index):
        together.wait()
        return (cnn().fit(TEXTS, POSITIONS) if index % 2 else classifier).predict_proba(TEXTS)

    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(work, range(4)))


def test_a_forked_child_trains_and_predicts():
    code = """
import multiprocessing, heed
from support import cnn, reviews
heed.set_threads(2)
def probability(_):
    return cnn(embedding=128, filters=300, epochs=1).fit(*reviews()).predict_proba(["great"])[0, 1]
here = probability(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(probability, range(2)) == [here, here])
"""
    assert python(code) == "True\n"


def test_python_exits_cleanly_while_daemon_threads_use_a_model():
    code = """
import threading, time
from support import cnn, reviews
model = cnn().fit(*reviews())
def predict():
    while True:
        model.predict(["a great film"] * 100)
threading.Thread(target=predict, daemon=True).start()
threading.Thread(target=cnn(epochs=10**6).fit, args=reviews(), daemon=True).start()
time.sleep(0.2)
print("done")
"""
    assert python(code) == "done\n"


def test_worker_processes_share_the_cpus(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    threads = joblib.Parallel(n_jobs=2)(joblib.delayed(heed.threads)() for _ in range(2))
    assert threads == [max(1, joblib.cpu_count() // 2)] * 2
    with pytest.raises(heed.Error, match="not between 1 and 1024"):
        heed.set_threads(0)


def test_numpy_is_the_only_import():
    code = """
import sys, heed
print("numpy" in sys.modules)
from heed import *
TextClassifier().fit(["a b", "a c", "d e", "d f"], [0, 0, 1, 1]).predict(["a"])
print({"sklearn", "pandas", "scipy", "polars", "pyarrow", "IPython"} & set(sys.modules))
"""
    assert python(code) == "False\nset()\n"


def test_the_command_is_installed():
    program = Path(sys.executable).with_name("heed")
    assert subprocess.check_output([program, "--version"], text=True) == f"heed {heed.__version__}\n"
    refused = subprocess.run([program, "predict"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr[:22]) == (2, "heed: DIR is required;")


@contextlib.contextmanager
def served(folder):
    """The process, and a function that gives the status and the reply for one text."""

    def ask(text):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
            client.request("POST", "/predict", json.dumps({"texts": [text]}))
            reply = client.getresponse()
            return reply.status, json.load(reply)

    line = [sys.executable, "-m", "heed", "serve", folder, "--port", "0", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = json.loads(server.stdout.readline())["port"]
            yield server, ask
        finally:
            server.terminate()
            server.wait()


def test_the_command_serves_a_model_from_python(classifier, tmp_path):
    classifier.save(tmp_path)
    with served(tmp_path) as (server, ask):
        assert ask("great")[1]["predictions"][0]["label"] == "1"
    assert server.returncode == 0


def test_a_server_outlives_a_save_and_stops_when_its_mapped_file_is_written_over(tmp_path):
    sizes = ENCODER | {"embedding": 64, "feed_forward": 64, "epochs": 1}
    heed.TextClassifier("pretrained", int8=True, **sizes).fit(*reviews()).save(tmp_path)
    with served(tmp_path) as (server, ask), open(tmp_path / "model.safetensors", "r+b") as mapped:
        first = ask("great")
        cnn().fit(*reviews()).save(tmp_path, overwrite=True)
        assert ask("great") == first
        os.pwrite(mapped.fileno(), b"\0", 0)
        time.sleep(0.05)  # heed looks at the file only every few milliseconds.
        status, reply = ask("great")
        assert (status, reply["error"]["message"]) == (503, "the model no longer works, so the server is stopping")
        assert server.wait(60) == 1
        assert "model.safetensors was written over" in server.stderr.read()


def test_types_and_docstrings_ship():
    folder = Path(heed.__file__).parent
    assert (folder / "py.typed").exists()
    stub = ast.parse((folder / "_core.pyi").read_text())
    [model] = [node for node in stub.body if getattr(node, "name", "") == "Model"]
    for node, real in ((stub, _core), (model, _core.Model)):
        declared = {getattr(child, "name", "_") for child in node.body}
        assert {name for name in declared if name[0] != "_"} == {name for name in dir(real) if name[0] != "_"}
    for name in heed.__all__:
        public = getattr(heed, name)
        methods = [one for key, one in inspect.getmembers(public, inspect.isroutine) if key[0] != "_"]
        assert all(inspect.getdoc(one) for one in [public, *methods]), name
