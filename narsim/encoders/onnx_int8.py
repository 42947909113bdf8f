"""Rewrite a graph's linear layers to multiply in int8."""

from collections.abc import Callable, Mapping

import onnx
import torch

from narsim.encoders.rounding import round_columns

Weights = dict[str, torch.Tensor]

# A few channels of a transformer's states are far larger than the rest, and would use up int8's range.
# Each channel is divided by its peak to this power, and its weights are multiplied by the same.
_SMOOTHING = 0.3


def inputs_of_linear_layers(module: torch.nn.Module, run: Callable[[], object]) -> Weights:
    """What each linear layer is given during `run`, one row a token."""
    seen: Weights = {}
    hooks = [
        layer.register_forward_pre_hook(
            lambda _, given, name=name: seen.update({name: given[0].flatten(0, -2)})
        )
        for name, layer in module.named_modules()
        if isinstance(layer, torch.nn.Linear)
    ]
    run()
    for hook in hooks:
        hook.remove()
    return seen


def use_int8(model: onnx.ModelProto, weights: Weights, layers: Mapping[str, str], samples: Weights) -> None:
    """`layers` names the layer of each matrix in the graph, and `samples` has those layers' inputs."""
    nodes: list[onnx.NodeProto] = []
    rounded: set[str] = set()  # queries, keys and values have one input

    def add(operator: str, inputs: list[str], *outputs: str, **attributes: object) -> None:
        nodes.append(onnx.helper.make_node(operator, inputs, outputs, **attributes))

    for node in model.graph.node:
        if node.op_type != "MatMul" or layers.get(node.input[1]) not in samples:
            nodes.append(node)
            continue
        (x, w), (y,) = node.input, node.output
        sample = samples[layers[w]]
        peaks = sample.abs().amax(dim=0)
        smooth = peaks.clamp(min=peaks.median().item() + 1e-6) ** _SMOOTHING
        if x not in rounded:  # each token is scaled by its own peak
            rounded.add(x)
            weights[f"{x}/factors"] = 1 / smooth
            add("Mul", [x, f"{x}/factors"], f"{x}/smooth")
            add("Abs", [f"{x}/smooth"], f"{x}/sizes")
            add("ReduceMax", [f"{x}/sizes"], f"{x}/peak", axes=[-1])
            add("Max", [f"{x}/peak", "least"], f"{x}/scale")
            add("Div", [f"{x}/smooth", f"{x}/scale"], f"{x}/unit")
            add("DynamicQuantizeLinear", [f"{x}/unit"], f"{x}/codes", f"{x}/step", f"{x}/zero")
        exact = weights[w] * smooth[:, None]
        codes, steps = weights[f"{y}/codes"], weights[f"{y}/steps"] = round_columns(exact)
        if (bias := f"{layers[w]}.bias") in weights:  # it makes up for the rounding, on average
            weights[bias] = weights[bias] + (sample.mean(dim=0) / smooth) @ (exact - codes * steps)
        factors = [f"{x}/codes", f"{y}/codes", f"{x}/step", f"{y}/steps", f"{x}/zero"]
        add("MatMulIntegerToFloat", factors, f"{y}/unit", domain="com.microsoft")
        add("Mul", [f"{y}/unit", f"{x}/scale"], y)
    weights["least"] = torch.tensor(1e-12)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
