"""Trains a very small model for a few steps, and checks it in a real llama-server.

`TINY_VLM_DATA` must name the program tiny-vlm-data, and llama-server must be on the PATH.
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import torch
from torch import Tensor

from dialogues import GAP, DialogueBuilder
from export import DECODER_FILE, PROJECTOR_FILE, export
from network import IMAGE_TOKEN, PATCHES, Model, Shape
from pictures import Pictures
from questions import LEGAL_FOR_BLACK, Questions, load_questions
from restore import restore
from vocabulary import END, FIRST_PIECE, REPLY_MARKER, Vocabulary

DATA_PROGRAM = Path(os.environ["TINY_VLM_DATA"])
CPU = torch.device("cpu")
STARTUP_TIMEOUT = 120


@pytest.fixture(scope="module")
def questions() -> Questions:
    return load_questions(DATA_PROGRAM)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("model") / "checkpoint.pt"
    sizes = "--steps=8 --batch=48 --positions=500 --tower=32,2,2,64 --decoder=64,2,2,64"
    fit = Path(__file__).with_name("fit.py")
    command: list[str | Path] = [
        sys.executable,
        fit,
        DATA_PROGRAM,
        path,
        *sizes.split(),
        "--depth=1",
    ]
    report = subprocess.check_output(command, text=True).splitlines()
    losses = [float(line.split("loss ")[1].split(",")[0]) for line in report]
    assert losses[-1] < losses[0]
    return path


@pytest.fixture(scope="module")
def server(checkpoint: Path) -> Iterator[str]:
    """Serves the exported model, and yields the server's address."""
    export(checkpoint, checkpoint.parent)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"-m tiny-vlm.gguf --mmproj mmproj-tiny-vlm.gguf --port {port} -t 1 -c 1024".split()
    with subprocess.Popen(["llama-server", *flags], cwd=checkpoint.parent) as process:
        try:
            deadline = time.monotonic() + STARTUP_TIMEOUT
            while not is_ready(f"http://127.0.0.1:{port}"):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def request(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, data) as response:
        return json.load(response)


def is_ready(server: str) -> bool:
    try:
        return bool(request(f"{server}/health")["status"] == "ok")
    except urllib.error.URLError:
        return False


def served_log_probs(server: str, png: str, text: str, vocabulary_size: int) -> Tensor:
    """Returns llama-server's log probability of each token as the first of the reply."""
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}
    body = {
        "messages": [{"role": "user", "content": [picture, {"type": "text", "text": text}]}],
        "max_tokens": 1,
        "temperature": 0,
        "logprobs": True,
        "top_logprobs": vocabulary_size,
    }
    reply = request(f"{server}/v1/chat/completions", body)
    tokens = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    return torch.tensor([it["logprob"] for it in sorted(tokens, key=lambda it: it["id"])])


def test_llama_server_splits_each_question_as_the_trainer_does(
    server: str, questions: Questions
) -> None:
    vocabulary = Vocabulary.of(questions)
    probes = [questions["text_probe"]["question"], questions["image_probe"]["question"]]
    moves = [it["text"] for it in questions["moves"][::7]]
    for text in [*moves, *questions["lists"], *questions["grids"], *probes]:
        tokens = vocabulary.encode(text + REPLY_MARKER)
        assert min(tokens) >= FIRST_PIECE, "no part of a bundled question is spelled in bytes"
        assert request(f"{server}/tokenize", {"content": text + REPLY_MARKER})["tokens"] == tokens


@torch.no_grad()
def test_llama_server_computes_from_a_real_picture_what_the_trainer_computes_without_one(
    server: str, checkpoint: Path, questions: Questions
) -> None:
    saved = torch.load(checkpoint)
    vocabulary = Vocabulary(saved["pieces"])
    model = Model(Shape(**saved["tower"]), Shape(**saved["decoder"]), len(vocabulary))
    model.load_state_dict(saved["weights"])
    pictures = Pictures(questions, CPU)
    text = questions["moves"][1]["text"]
    tokens = torch.tensor([[IMAGE_TOKEN] * PATCHES + vocabulary.encode(text + REPLY_MARKER)])

    computed = []
    served = []
    for style, samples in enumerate(questions["styles"]):
        for sample in samples[:2]:
            cells = torch.tensor([sample["cells"]])
            variant = torch.tensor([style * pictures.variants // len(questions["styles"])])
            picture = pictures.of_boards(cells, cells & LEGAL_FOR_BLACK != 0, variant)
            features = model.v(pictures.embed(picture, model.v.patch_embd))
            state = model.decoder(tokens, model.project(features))[0, -1]
            computed.append(model.decoder.output(state).log_softmax(0))
            served.append(served_log_probs(server, sample["png"], text, len(vocabulary)))

    # The weights were rounded to 8 bits, so the results are close and not equal. The results for
    # two different pictures must differ by clearly more than this rounding error.
    distances = torch.cdist(torch.stack(computed), torch.stack(served)) / len(vocabulary) ** 0.5
    is_same_picture = torch.eye(len(distances), dtype=torch.bool)
    assert distances[is_same_picture].max() < 0.02
    assert distances[~is_same_picture].min() > 2 * distances[is_same_picture].max()


def test_the_bundled_files_give_a_checkpoint_that_exports_the_same_files(tmp_path: Path) -> None:
    bundled = Path(__file__).parents[1]
    checkpoint = tmp_path / "checkpoint.pt"
    restore(bundled, checkpoint)
    fit = Path(__file__).with_name("fit.py")
    options = f"--start-from={checkpoint} --learning-rate=0 --steps=1 --batch=8 --positions=50"
    subprocess.run([sys.executable, fit, DATA_PROGRAM, checkpoint, *options.split()], check=True)
    export(checkpoint, tmp_path)
    for name in (PROJECTOR_FILE, DECODER_FILE):
        assert (tmp_path / name).read_bytes() == (bundled / name).read_bytes()


def test_the_answers_to_train_on_are_the_boards_in_json(questions: Questions) -> None:
    vocabulary = Vocabulary.of(questions)
    builder = DialogueBuilder(questions, vocabulary, CPU)
    cells = torch.zeros(2, 64, dtype=torch.uint8)
    cells[0, [1, 8, 63]] = torch.tensor([1, 2, 1], dtype=torch.uint8)
    cells[1] = 2

    def parsed(answers: Tensor) -> list[object]:
        rows = [[it for it in row if it != GAP] for row in answers.tolist()]
        assert all(row[-1] == END for row in rows)
        texts = ["".join(vocabulary.pieces[it - FIRST_PIECE] for it in row[:-1]) for row in rows]
        return [json.loads(it) for it in texts]

    assert parsed(builder.lists(cells).answers) == [
        {"black": ["B1", "H8"], "white": ["A2"]},
        {"black": [], "white": questions["squares"]},
    ]
    assert parsed(builder.grids(cells).answers) == [
        {"rows": [".X......", "O.......", *["........"] * 5, ".......X"]},
        {"rows": ["OOOOOOOO"] * 8},
    ]
    assert parsed(builder.move_answers(torch.tensor([19]))) == [{"move": "D3"}]
