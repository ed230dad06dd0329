"""The dimensions of a network."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Stack:
    """The encoder's or the decoder's run of layers."""

    layers: int
    width: int
    heads: int
    head_size: int
    mlp_width: int
    norm_epsilon: float

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_size


@dataclass(frozen=True)
class Config:
    encoder: Stack
    decoder: Stack
    patch_values: int  # pixels of a patch, times three channels
    grid_limit: int  # rows of the table that embeds a patch's row or column
    vocabulary: int
    bias_buckets: int
    bias_distance: int  # tokens further apart than this share one position bias
    start_token: int
    end_token: int

    @classmethod
    def from_transformers(cls, config: dict[str, Any]) -> "Config":
        """Read the contents of a `config.json`."""
        if config.get("model_type") != "pix2struct":
            raise ValueError(f"its model type is {config.get('model_type')!r}, not 'pix2struct'")
        vision, text = config["vision_config"], config["text_config"]
        if {vision["dense_act_fn"], text["dense_act_fn"]} != {"gelu_new"}:
            raise ValueError("its activation is not 'gelu_new'")
        return cls(
            encoder=Stack(
                layers=vision["num_hidden_layers"],
                width=vision["hidden_size"],
                heads=vision["num_attention_heads"],
                head_size=vision["d_kv"],
                mlp_width=vision["d_ff"],
                norm_epsilon=vision["layer_norm_eps"],
            ),
            decoder=Stack(
                layers=text["num_layers"],
                width=text["hidden_size"],
                heads=text["num_heads"],
                head_size=text["d_kv"],
                mlp_width=text["d_ff"],
                norm_epsilon=text["layer_norm_epsilon"],
            ),
            patch_values=vision["patch_embed_hidden_size"],
            grid_limit=vision["seq_len"],
            vocabulary=text["vocab_size"],
            bias_buckets=text["relative_attention_num_buckets"],
            bias_distance=text["relative_attention_max_distance"],
            start_token=text.get("decoder_start_token_id", 0),
            end_token=text.get("eos_token_id", 1),
        )

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Config":
        """The inverse of `dataclasses.asdict`."""
        stacks: dict[str, Any] = {name: Stack(**fields[name]) for name in ("encoder", "decoder")}
        return cls(**(fields | stacks))
