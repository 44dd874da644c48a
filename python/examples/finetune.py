"""Fine-tunes SmolVLM on a dataset of `aireversi-tour`, and converts it for llama-server.

The model first imitates the best replies (SFT), and then learns from rewards (GRPO).
docs/fine-tuning.md explains the steps.
"""

# The trainers are large, and are not installed where the types are checked.
# mypy: disable-error-code="import-not-found"

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import aireversi

# The model sees one tile of 512 pixels. By default it would enlarge the picture to 17 tiles, which
# show nothing more and take 17 times as long.
TILE = 512


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a folder from `dataset --format trl`")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the model")
    parser.add_argument("--converter", type=Path, required=True, help="convert_hf_to_gguf.py")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--sft-steps", type=int, default=1000)
    parser.add_argument("--grpo-steps", type=int, default=200)
    parser.add_argument("--batch", type=int, default=8, help="the examples in each step")
    options = parser.parse_args()
    if not options.converter.is_file():
        parser.error(f"there is no file {options.converter}; it comes with llama.cpp's source")
    if options.out.exists():
        parser.error(f"{options.out} exists; name a new folder")
    return options


def train(options: argparse.Namespace, model: Any, processor: Any) -> None:
    examples = aireversi.load_dataset(options.dataset)["train"]
    has_gpu = torch.accelerator.is_available()
    common = {
        "output_dir": str(options.out),
        "per_device_train_batch_size": options.batch,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "use_cpu": not has_gpu,
        "bf16": has_gpu,
        "gradient_checkpointing": False,
    }
    if options.sft_steps:
        # A limit on the length could cut off the picture's tokens.
        sft = SFTConfig(max_steps=options.sft_steps, learning_rate=5e-5, max_length=None, **common)
        SFTTrainer(model, sft, train_dataset=examples, processing_class=processor).train()
    if options.grpo_steps:
        grpo = GRPOConfig(
            max_steps=options.grpo_steps,
            num_generations=options.batch,
            # This is enough for a move, or for a board in the task `read`.
            max_completion_length=400,
            **common,
        )
        GRPOTrainer(
            model, aireversi.reward, grpo, train_dataset=examples, processing_class=processor
        ).train()


def convert(options: argparse.Namespace, model: Any, processor: Any) -> Path:
    """Save the model, and convert it to the two GGUF files that llama-server needs."""
    saved = options.out / "huggingface"
    model.save_pretrained(saved)
    processor.save_pretrained(saved)
    # The converter takes the size of pictures from this file. Only 0 makes llama-server show the
    # model one tile, as in training. With 512, it would add a copy as an overview.
    file = saved / "processor_config.json"
    settings = json.loads(file.read_text())
    settings["image_processor"]["size"] = {"longest_edge": 0}
    file.write_text(json.dumps(settings))
    name = f"{options.out.resolve().name}.gguf"
    command = [sys.executable, options.converter, saved, "--outtype", "q8_0", "--outfile"]
    subprocess.run([*command, options.out / name], check=True)
    subprocess.run([*command, options.out / f"mmproj-{name}", "--mmproj"], check=True)
    processor.save_pretrained(saved)
    return Path(options.out, name)


def main() -> None:
    options = parse_options()
    processor = AutoProcessor.from_pretrained(
        options.model, size={"longest_edge": TILE}, do_image_splitting=False
    )
    model = AutoModelForImageTextToText.from_pretrained(options.model, dtype=torch.float32)
    train(options, model, processor)
    gguf = convert(options, model, processor)
    test = options.dataset / "test.jsonl"
    print(f"Test it with: aireversi-tour probe {gguf} --positions {test} --skip read,text")


if __name__ == "__main__":
    main()
