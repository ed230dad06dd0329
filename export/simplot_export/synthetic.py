"""Checkpoints of seeded weights, for timing and testing with no download."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from simplot_export.checkpoint import tensors
from simplot_export.config import Config

_LOOKED_UP = ("token", "row", "column", "position_bias")


def shaped_like(
    layers: int, width: int, heads: int, mlp_width: int, vocabulary: int, max_patches: int
) -> dict[str, Any]:
    """The contents of a `config.json`, with the patch budget added."""
    shared = {
        "hidden_size": width,
        "d_kv": width // heads,
        "d_ff": mlp_width,
        "dense_act_fn": "gelu_new",
    }
    tokens = {"decoder_start_token_id": 0, "pad_token_id": 0, "eos_token_id": 1}
    return {
        "model_type": "pix2struct",
        "is_encoder_decoder": True,
        "is_vqa": True,
        "tie_word_embeddings": False,
        "max_patches": max_patches,
        **tokens,
        "vision_config": {
            **shared,
            "num_hidden_layers": layers,
            "num_attention_heads": heads,
            "layer_norm_eps": 1e-6,
            "patch_embed_hidden_size": 768,
            "seq_len": 2 * max_patches,
        },
        "text_config": {
            **shared,
            "num_layers": layers,
            "num_heads": heads,
            "encoder_hidden_size": width,
            "layer_norm_epsilon": 1e-6,
            "vocab_size": vocabulary,
            "relative_attention_num_buckets": 32,
            "relative_attention_max_distance": 128,
            "tie_word_embeddings": False,
        },
    }


SHAPES = {
    "deplot": shaped_like(12, 768, 12, mlp_width=2048, vocabulary=50_244, max_patches=2048),
    "tiny": shaped_like(2, 64, 4, mlp_width=96, vocabulary=96, max_patches=64),
}


def write_checkpoint(
    folder: Path, shape: str, seed: int = 0, end_weight: float = 0, pieces: Sequence[str] = ()
) -> Path:
    """With no `end_weight`, the model never ends a sequence. `pieces` start at token 2."""
    settings, random = SHAPES[shape], np.random.default_rng(seed)
    weights = {}
    for name, stored, dimensions in tensors(Config.from_transformers(settings)):
        values, kind = random.standard_normal(dimensions, np.float32), name.rpartition(".")[2]
        if kind == "norm":
            values[:] = 1 + values / 10
        elif kind not in _LOOKED_UP:
            values /= dimensions[-1] ** 0.5
        if kind == "query":  # attention is not scaled, and sharp scores would magnify any rounding
            values /= settings["text_config"]["d_kv"] ** 0.5 / 2
        elif kind == "token":  # so that each token leads somewhere else, and not to itself
            values *= 2
        elif kind == "logits":
            values[0] = 0
            values[1] *= end_weight
        weights[stored] = values
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(settings))
    budget = {"max_patches": settings["max_patches"]}
    (folder / "preprocessor_config.json").write_text(json.dumps(budget))
    special, flags = ["<pad>", "</s>"], ("single_word", "lstrip", "rstrip", "normalized")
    tokenizer = {
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [[t, -1] for t in [*special, *pieces]]},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
        "decoder": {"type": "Metaspace", "replacement": "▁"},
        "added_tokens": [
            {"id": token, "content": text, "special": True, **dict.fromkeys(flags, False)}
            for token, text in enumerate(special)
        ],
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
