"""Converts a checkpoint to the two GGUF files that llama-server loads.

The decoder's file holds the language model. The projector's file holds the vision encoder (the
tower) and the layers that pass its output to the decoder.
"""

import argparse
from pathlib import Path

import gguf
import torch
from torch import Tensor

import vocabulary as words
from network import IMAGE_SIZE, NORM_EPSILON, PATCH_SIZE, ROPE_BASE, Shape

PROJECTOR_FILE = "mmproj-tiny-vlm.gguf"
DECODER_FILE = "tiny-vlm.gguf"
# The names of the decoder's weights start with this in a checkpoint, but not in the decoder's file.
DECODER_PREFIX = "decoder."

CONTEXT_LENGTH = 8192

# A conversation is one question, so the template needs no roles.
CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message['content'] }}{% endfor %}"
    "{% if add_generation_prompt %}" + words.REPLY_MARKER + "{% endif %}"
)


def add_tensor(writer: gguf.GGUFWriter, name: str, tensor: Tensor) -> None:
    """Adds a tensor in the number format that llama.cpp needs for it, or else in 8 bits."""
    if "attn_qkv" in name:
        for letter, part in zip("qkv", tensor.chunk(3), strict=True):
            add_tensor(writer, name.replace("qkv", letter), part)
    elif name == "v.patch_embd.weight":
        writer.add_tensor(name, tensor.view(-1, 3, PATCH_SIZE, PATCH_SIZE).half().numpy())
    elif tensor.dim() == 1 or name == "v.position_embd.weight":
        writer.add_tensor(name, tensor.numpy())
    else:
        eight_bits = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(name, gguf.quantize(tensor.numpy(), eight_bits), raw_dtype=eight_bits)


def finish(writer: gguf.GGUFWriter, weights: dict[str, Tensor]) -> None:
    writer.add_name("tiny-vlm")
    writer.add_license("mit")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for name, tensor in weights.items():
        add_tensor(writer, name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_projector(path: Path, tower: Shape, decoder: Shape, weights: dict[str, Tensor]) -> None:
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    # This kind of projector is two linear layers, and adds no tokens around the picture.
    writer.add_clip_projector_type("janus_pro")
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_size(IMAGE_SIZE)
    writer.add_vision_patch_size(PATCH_SIZE)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_embedding_length(tower.width)
    writer.add_vision_block_count(tower.layers)
    writer.add_vision_head_count(tower.heads)
    writer.add_vision_feed_forward_length(tower.feed_forward)
    writer.add_vision_attention_layernorm_eps(NORM_EPSILON)
    writer.add_vision_projection_dim(decoder.width)
    finish(writer, weights)


def write_decoder(path: Path, shape: Shape, pieces: list[str], weights: dict[str, Tensor]) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(CONTEXT_LENGTH)
    writer.add_embedding_length(shape.width)
    writer.add_block_count(shape.layers)
    writer.add_head_count(shape.heads)
    writer.add_feed_forward_length(shape.feed_forward)
    writer.add_layer_norm_rms_eps(NORM_EPSILON)
    writer.add_rope_freq_base(ROPE_BASE)

    kind = gguf.TokenType
    kinds = {
        "<unk>": kind.UNKNOWN,
        "<s>": kind.CONTROL,
        "</s>": kind.CONTROL,
        **{f"<0x{byte:02X}>": kind.BYTE for byte in range(256)},
        **dict.fromkeys(pieces, kind.USER_DEFINED),
    }
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(kinds))
    writer.add_token_types(list(kinds.values()))
    writer.add_token_scores([0.0] * len(kinds))
    writer.add_unk_token_id(words.UNKNOWN)
    writer.add_bos_token_id(words.START)
    writer.add_eos_token_id(words.END)
    writer.add_add_bos_token(False)
    writer.add_add_space_prefix(False)
    writer.add_chat_template(CHAT_TEMPLATE)
    finish(writer, weights)


def export(checkpoint_path: Path, folder: Path) -> None:
    checkpoint = torch.load(checkpoint_path, map_location="cpu")
    tower = Shape(**checkpoint["tower"])
    decoder = Shape(**checkpoint["decoder"])
    weights: dict[str, Tensor] = checkpoint["weights"]
    of_projector = {key: it for key, it in weights.items() if not key.startswith(DECODER_PREFIX)}
    of_decoder = {
        key.removeprefix(DECODER_PREFIX): it
        for key, it in weights.items()
        if key not in of_projector
    }
    write_projector(folder / PROJECTOR_FILE, tower, decoder, of_projector)
    write_decoder(folder / DECODER_FILE, decoder, checkpoint["pieces"], of_decoder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the file that fit.py wrote")
    parser.add_argument("folder", type=Path, help="the folder for the GGUF files")
    options = parser.parse_args()
    export(options.checkpoint, options.folder)
