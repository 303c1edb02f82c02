"""Converts a dense Granite 4.0 checkpoint to GGUF, with 8 bits a weight.

llama.cpp's own converter is not in its conda package, and needs PyTorch.
Usage: togguf.py CHECKPOINT_DIR OUTPUT
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from safetensors.numpy import load_file

source, output = Path(sys.argv[1]), sys.argv[2]
config = json.loads((source / "config.json").read_text())
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(output, "granite")
writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["shared_intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_attention_scale(config["attention_multiplier"])
writer.add_embedding_scale(config["embedding_multiplier"])
writer.add_residual_scale(config["residual_multiplier"])
writer.add_logit_scale(config["logits_scaling"])

tokenizer = json.loads((source / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
added = {
    token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    for token in tokenizer["added_tokens"]
}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("dbrx")  # llama.cpp's name for this way of splitting text
writer.add_token_list(tokens)
writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)  # with the chat template


def interleave(weights: np.ndarray, count: int) -> np.ndarray:
    """llama.cpp rotates neighbouring rows of a head, where Transformers rotates its halves."""
    return weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def tensors() -> Iterator[tuple[str, np.ndarray]]:
    """Yields the tensors as a Llama checkpoint would have them, but with rows in llama.cpp's order."""
    for name, weights in load_file(source / "model.safetensors").items():
        weights = weights.astype(np.float32)
        if "input_linear" in name:
            for part, half in zip(["mlp.gate_proj", "mlp.up_proj"], np.split(weights, 2)):
                yield name.replace("shared_mlp.input_linear", part), half
        elif "q_proj" in name or "k_proj" in name:
            yield name, interleave(weights, heads if "q_proj" in name else kv_heads)
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
for name, weights in tensors():
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
