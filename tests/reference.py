"""transformers, as the independent judge of the network and the preprocessing."""

from functools import cache

import torch
from transformers import Pix2StructForConditionalGeneration

from contenders import PROMPT, image_processor


@cache
def _model(name, revision):
    model, report = Pix2StructForConditionalGeneration.from_pretrained(
        name, revision=revision, output_loading_info=True
    )
    assert not any(report.values())
    return model


def inputs(image, max_patches):
    return image_processor(max_patches=max_patches)(image, header_text=PROMPT, return_tensors="pt")


@torch.inference_mode()
def generate(name, image, max_patches, max_tokens, revision=None):
    """The greedy tokens, without the start and end."""
    (tokens,) = _model(str(name), revision).generate(
        **inputs(image, max_patches), max_new_tokens=max_tokens, use_cache=True
    )
    return [token for token in tokens[1:].tolist() if token != 1]


@torch.inference_mode()
def predict(name, image, max_patches, tokens):
    """The log-probabilities of every successor of each token."""
    output = _model(str(name), None)(
        **inputs(image, max_patches), decoder_input_ids=torch.tensor([tokens]), use_cache=False
    )
    return output.logits[0].log_softmax(-1).numpy()
