"""Write a model's ONNX form. Only the converting process imports this."""

import io
import json
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from safetensors.numpy import save_file

from narsim.encoders.network import INPUTS, ModelKind, TokenLayout, Tokens, model_inputs
from narsim.encoders.onnx_int8 import Weights, inputs_of_linear_layers, use_int8
from narsim.encoders.settings import ModelSpec
from narsim.encoders.torch_modules import load_module

# On this text, int8 learns which channels of the states run large.
_SAMPLE = (
    "Person A, a widowed ferryman, hides a deserter from the soldiers who occupy his town. When his daughter "
    "falls in love with the fugitive, a jealous neighbour informs on them for 500 crowns. The house is "
    'burned; the lovers escape by night across the river, and he is shot. "Was it worth it?" she asks. '
    "Meanwhile, a young scientist builds a robot that can't lie, and it ruins her company's launch! We "
    "laughed, but I was fired. In the end the truth wins back their customers, and everyone is forgiven."
)


class Unconvertible(Exception):
    """The exporter cannot trace the model."""


def export(kind: ModelKind, spec: ModelSpec, folder: Path, int8: bool) -> None:
    """Write the graph, its weights, the tokenizer, and a probe on which ONNX must match PyTorch."""
    module, tokenizer, layout = load_module(kind, spec)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "layout.json").write_text(json.dumps(asdict(layout)))
    words = tokenizer.encode("A stranger comes to town. " * 8, add_special_tokens=False).ids

    probe = _batch(words, layout, lengths=(33, 20, 7))
    outputs = module(*probe.values())
    arrays = {name: tensor.numpy() for name, tensor in probe.items()}
    save_file(arrays | {"expected": outputs[0].contiguous().numpy()}, folder / "probe.safetensors")

    names = ["pooled", "states"][: len(outputs)]
    graph = io.BytesIO()
    try:
        torch.onnx.export(
            module,
            tuple(_batch(words, layout, lengths=(12, 9)).values()),
            graph,
            input_names=list(INPUTS),
            output_names=names,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in [*INPUTS, *names[1:]]}
            | {"pooled": {0: "batch"}},
            opset_version=17,
            export_params=False,
            do_constant_folding=False,
            dynamo=False,
        )
    except MemoryError:
        raise
    except Exception as error:  # tracing raises whatever the model's code does
        raise Unconvertible(error) from error
    model, weights = onnx.load_from_string(graph.getvalue()), module.state_dict()
    layers = _take_weights(model.graph, weights)
    if int8:
        sample = _batch(tokenizer.encode(_SAMPLE, add_special_tokens=False).ids, layout, (layout.room,))
        use_int8(model, weights, layers, inputs_of_linear_layers(module, lambda: module(*sample.values())))
    _save(model, weights, folder)


def _batch(words: list[int], layout: TokenLayout, lengths: tuple[int, ...]) -> dict[str, torch.Tensor]:
    batch = [Tokens(layout.before + words[:length] + layout.after) for length in lengths]
    return {name: torch.from_numpy(array) for name, array in model_inputs(batch, layout.pad).items()}


def _take_weights(graph: onnx.GraphProto, weights: Weights) -> dict[str, str]:
    """Make the graph read `weights`, already transposed. The result names each transposed one's layer."""
    layers = {}
    for node in [node for node in graph.node if node.output[0] in weights]:  # it stands for an equal weight
        graph.node.remove(node)
    for node in [node for node in graph.node if node.op_type == "Transpose" and node.input[0] in weights]:
        weights[node.output[0]] = weights[node.input[0]].permute(*node.attribute[0].ints)
        layers[node.output[0]] = node.input[0].removesuffix(".weight")
        graph.node.remove(node)
    for declared in [declared for declared in graph.input if declared.name in weights]:
        graph.input.remove(declared)
    return layers


def _save(model: onnx.ModelProto, weights: Weights, folder: Path) -> None:
    """Write the weights one by one. The exporter would hold several copies of all."""
    graph = model.graph
    used = {name for node in graph.node for name in node.input}
    with (folder / "weights.bin").open("wb") as file:
        for name in sorted(used & weights.keys()):
            tensor = onnx.numpy_helper.from_array(weights[name].contiguous().numpy(), name)
            if len(tensor.raw_data) > 1 << 16:
                offset = file.seek(-file.tell() % 4096, 1)
                onnx.external_data_helper.set_external_data(
                    tensor, "weights.bin", offset, file.write(tensor.raw_data)
                )
                tensor.ClearField("raw_data")
            graph.initializer.append(tensor)
    onnx.save(model, folder / "model.onnx")
