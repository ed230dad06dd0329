"""A seeded Pix2Struct that is small enough to build in a moment.

Each of its tokens is a whole row, so whatever it writes is a table.
"""

import json

import numpy as np
from PIL import Image, ImageDraw
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models

from simplot_export.checkpoint import tensors
from simplot_export.config import Config

VOCABULARY = 96
MAX_PATCHES = 64
CONFIG = {
    "model_type": "pix2struct",
    "is_encoder_decoder": True,
    "is_vqa": True,
    "tie_word_embeddings": False,
    "decoder_start_token_id": 0,
    "pad_token_id": 0,
    "eos_token_id": 1,
    "vision_config": {
        "num_hidden_layers": 2,
        "hidden_size": 64,
        "num_attention_heads": 4,
        "d_kv": 16,
        "d_ff": 96,
        "layer_norm_eps": 1e-6,
        "dense_act_fn": "gelu_new",
        "patch_embed_hidden_size": 768,
        "seq_len": 128,
    },
    "text_config": {
        "num_layers": 2,
        "hidden_size": 64,
        "encoder_hidden_size": 64,
        "num_heads": 4,
        "d_kv": 16,
        "d_ff": 96,
        "layer_norm_epsilon": 1e-6,
        "dense_act_fn": "gelu_new",
        "vocab_size": VOCABULARY,
        "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128,
        "tie_word_embeddings": False,
    },
}


def write_checkpoint(folder, seed=3, end_weight=1.3):
    """A smaller `end_weight` gives longer tables."""
    random = np.random.default_rng(seed)
    weights = {}
    for name, stored, shape in tensors(Config.from_transformers(CONFIG)):
        values = random.standard_normal(shape)
        if name.endswith("norm"):
            values = 1 + values / 10
        elif name.rpartition(".")[2] not in ("token", "row", "column", "position_bias"):
            values /= np.sqrt(shape[-1])
        if name == "decoder.token":  # so that each token leads somewhere else, and not to itself
            values *= 2
        if name == "decoder.logits":
            values[0] = 0
            values[1] *= end_weight
        weights[stored] = values.astype(np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "preprocessor_config.json").write_text(json.dumps({"max_patches": MAX_PATCHES}))
    pieces = ["<pad>", "</s>", *(f"▁r{n}▁|▁{n}▁<0x0A>" for n in range(2, VOCABULARY))]
    tokenizer = Tokenizer(models.Unigram([(piece, 0.0) for piece in pieces]))
    tokenizer.add_special_tokens(pieces[:2])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def tokens_of(table):
    return [int(row.split("|")[1]) for row in table.raw.split("<0x0A>")[:-1]]


def bars(seed, size=None):
    random = np.random.default_rng(seed)
    width, height = size or random.integers(120, 400, 2).tolist()
    image = Image.new("RGB", (width, height), "white")
    for left in np.linspace(0.05, 0.8, 5) * width:
        box = [left, random.uniform(0.05, 0.8) * height, left + width / 8, 0.9 * height]
        ImageDraw.Draw(image).rectangle(box, tuple(random.integers(0, 200, 3).tolist()))
    return image
