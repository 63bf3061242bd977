"""Runs PyTorch's ONNX exporter for onnxscope, in the user's Python. exporter.cpp is the other side.

Arguments: SOURCE FOLDER WORKING_FOLDER REQUEST_JSON. Standard output carries stages and stacks, and
standard error the log. FOLDER gets model/model.onnx, the recorded arrays and result.json.
"""

from __future__ import annotations

import faulthandler
import importlib
import importlib.util
import inspect
import io
import json
import os
import pickle
import re
import signal
import sys
import threading
import time
import traceback
import warnings
import zipfile
from pathlib import Path
from typing import Any

from export_failures import CHOOSE, RefusalError, explain, require

Example = tuple[tuple[Any, ...], dict[str, Any]]
Sample = tuple[Example, list[Any]]
# For each tensor of an example: the names of its dynamic axes, by their positions.
Axes = list[dict[int, str]]
GIVE = "Give the shape and type of each of its inputs"
BUILD = (
    "Write a function that builds the model, loads the weights and returns (model, inputs), "
    "and import that as file.py:function."
)
# PyTorch's own layers take these to mean "leave out", where other masks mean "keep".
HIDING_MASK = re.compile(r"(padding|src|tgt|attn|memory)_mask$")
torch: Any = None
notes: list[str] = []
unmet: list[str] = []


def open_channel() -> int:
    """Keeps standard input and output from the model's code, and ends that with the parent."""
    if os.fork() == 0:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)
    channel = os.dup(1)
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return channel


def send_stacks(channel: int) -> None:
    while True:
        # It fires only if native code keeps this thread from running, and needs no lock to do so.
        faulthandler.dump_traceback_later(1, file=channel)
        time.sleep(0.25)
        faulthandler.dump_traceback(channel)


def leaves(tree: Any) -> list[Any]:
    kinds = (torch.Tensor, int, float)
    return [leaf for leaf in torch.utils._pytree.tree_leaves(tree) if isinstance(leaf, kinds)]


def tensors(tree: Any) -> list[Any]:
    return [leaf for leaf in leaves(tree) if torch.is_tensor(leaf)]


def each_tensor(change: Any, tree: Any) -> Any:
    return torch.utils._pytree.tree_map_only(torch.Tensor, change, tree)


def copied(tree: Any) -> Any:
    return each_tensor(lambda tensor: tensor.detach().clone(), tree)


def call_function(path: Path, name: str) -> tuple[Any, Example | None]:
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    # In a package, a neighbour such as onnx.py must not hide the library of that name.
    sys.path[:], sys.argv[:] = [str(root), *sys.path[1:], str(path.parent)], [str(path)]
    dotted = ".".join(path.relative_to(root).with_suffix("").parts)
    spec: Any = importlib.util.spec_from_file_location(dotted, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(dotted, module)
    spec.loader.exec_module(module)
    if not callable(getattr(module, name, None)):
        raise RefusalError(f"“{path.name}” has no function “{name}”.", BUILD)
    made = getattr(module, name)()
    model, *rest = made if isinstance(made, (tuple, list)) and made else [made]
    if len(rest) == 1 and isinstance(rest[0], dict):
        return model, ((), rest[0])
    if rest and isinstance(rest[0], (tuple, list)):
        return model, (tuple(rest[0]), dict(*rest[1:]))
    return model, (tuple(rest), {}) if rest else None


class TracedShapes(pickle.Unpickler):
    """Reads a trace's record of its inputs, which has their shapes and types and no values."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "_rebuild_tensor_v2":
            return lambda dtype, _, dims, *rest: {"type": dtype, "dims": dims}
        if name.endswith("Storage"):
            return str(getattr(torch, name).dtype).removeprefix("torch.")
        return lambda value=None, *rest: value

    def persistent_load(self, key: Any) -> Any:
        return key[1]


def traced_inputs(path: Path) -> list[Any]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith("/traced_inputs.pkl"):
                inputs = TracedShapes(archive.open(name)).load().get("forward", [])
                return inputs if all(isinstance(i, dict) and "dims" in i for i in inputs) else []
    return []


def load(path: Path, request: dict[str, Any]) -> tuple[Any, Example | None]:
    model, example = None, None
    if request["kind"] == "script":
        model, example = call_function(path, request["function"])
    elif request["kind"] == "program":
        with path.open("rb") as archive:
            model = torch.export.load(archive)
    elif request["kind"] == "torchscript":
        request["inputs"] = request["inputs"] or traced_inputs(path)
        model = torch.jit.load(str(path), map_location="cpu")
    else:
        sys.path.append(str(path.parent))
        model = torch.load(path, map_location="cpu", weights_only=False)
    if isinstance(model, torch.export.ExportedProgram):
        return model, example or model.example_inputs
    if isinstance(model, dict):
        raise RefusalError(f"“{path.name}” gives only weights (a state_dict), and no model.", BUILD)
    if not isinstance(model, torch.nn.Module):
        raise RefusalError(f"“{path.name}” gives a {type(model).__name__}, not a module.", BUILD)
    return model.eval(), example


def argument_names(module: Any) -> list[str]:
    if isinstance(module, torch.jit.ScriptModule):
        return [argument.name for argument in module.forward.schema.arguments[1:]]
    return list(inspect.signature(module.forward).parameters)


def input_names(module: Any, example: Example) -> list[str]:
    return leaf_names(dict(zip(argument_names(module), example[0]), **example[1]))


def tensor_names(names: list[str], example: Example) -> list[str]:
    return [name for name, leaf in zip(names, leaves(example)) if torch.is_tensor(leaf)]


def require_keywords(module: Any, keywords: list[str], position_count: int) -> None:
    names = argument_names(module)
    takes_any = not isinstance(module, torch.jit.ScriptModule) and any(
        parameter.kind is parameter.VAR_KEYWORD
        for parameter in inspect.signature(module.forward).parameters.values()
    )
    for keyword in keywords:
        if keyword in names[:position_count] or not (takes_any or keyword in names):
            fault = "is also given by its position" if keyword in names else "is no argument"
            raise RefusalError(f"The keyword “{keyword}” {fault}.", f"{GIVE}: {', '.join(names)}.")


def made_up(module: Any, inputs: list[dict[str, Any]], own: Example | None) -> Any:
    """Keeps the rest of the source's example, if the inputs stand for tensors of it."""
    generator = torch.Generator().manual_seed(0)
    device = next((weight.device for weight in module.parameters()), "cpu")

    def value_of(name: str, wanted: dict[str, Any]) -> Any:
        if "constant" in wanted:
            return wanted["constant"]
        dtype = getattr(torch, wanted["type"])
        values = torch.randn(wanted["dims"], generator=generator)
        # 0 and 1 are valid as indices into any table.
        values = values if dtype.is_floating_point else values > 0
        if "mask" in name:
            values = torch.full_like(values, not HIDING_MASK.search(name))
        return values.to(device, dtype)

    named = {wanted["keyword"]: wanted for wanted in inputs if wanted.get("keyword")}
    placed = [wanted for wanted in inputs if not wanted.get("keyword")]
    own_names = tensor_names(input_names(module, own), own) if own else []
    if not named and len(placed) == len(own_names):
        made = map(value_of, own_names, placed)
        return each_tensor(lambda _: next(made), own)
    args = tuple(map(value_of, argument_names(module) + [""] * len(placed), placed))
    kwargs = {}
    if own and not placed:
        replaced = {name: named.pop(name) for name in own_names if name in named}
        each = iter(own_names)

        def renewed(tensor: Any) -> Any:
            name = next(each)
            return value_of(name, replaced[name]) if name in replaced else tensor

        args, kwargs = each_tensor(renewed, own)
    require_keywords(module, list(named), len(args))
    kwargs = {**kwargs, **{name: value_of(name, wanted) for name, wanted in named.items()}}
    # The exporter lists the inputs in the order of the arguments.
    order = dict.fromkeys([*argument_names(module), *kwargs])
    return args, {name: kwargs[name] for name in order if name in kwargs}


def without_keywords(module: Any, example: Example) -> Example:
    """The TorchScript exporter takes a scripted model's arguments only by position."""
    args, kwargs = list(example[0]), dict(example[1])
    for argument in module.forward.schema.arguments[1 + len(args) :]:
        if not kwargs or not (argument.name in kwargs or argument.has_default_value()):
            break
        args.append(kwargs.pop(argument.name, argument.default_value))
    if kwargs:
        raise RefusalError(
            f"The example's keywords do not fit the model: {', '.join(kwargs)}.",
            f"Its arguments are {', '.join(argument_names(module))}.",
        )
    return tuple(args), {}


def run(module: Any, example: Example) -> Any:
    """Leaves the inputs and the module's state as they were."""
    args, kwargs = copied(example)
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    with torch.no_grad():
        try:
            return copied(module(*args, **kwargs))
        finally:
            for buffer, before in buffers:
                if not torch.equal(buffer, before):
                    buffer.copy_(before)
                    notes.append("The model changes a buffer as it runs. In ONNX that is constant.")


def is_recurrent_with_state(module: Any, example: Example) -> bool:
    """Such a state has its batch on the second axis, and a trace crashes if that does not fit."""
    graph = str(module.inlined_graph) if isinstance(module, torch.jit.ScriptModule) else ""
    is_recurrent = re.search(r"aten::(lstm|gru|rnn_tanh|rnn_relu)\(", graph) or any(
        isinstance(part, torch.nn.RNNBase) for part in module.modules()
    )
    return bool(is_recurrent) and any(tensor.dim() == 3 for tensor in tensors(example)[1:])


def has_nan(tree: Any) -> bool:
    return any(t.is_floating_point() and t.float().isnan().any() for t in tensors(tree))


def batched(example: Example) -> list[Any]:
    shaped = sorted(
        (t for t in tensors(example) if t.dim() and t.numel()), key=lambda t: t.dim() < 2
    )
    return [tensor for tensor in shaped if len(tensor) == len(shaped[0])]


def doubled(module: Any, example: Example, outputs: Any) -> Sample | None:
    """The example at twice its batch, and what PyTorch makes of that."""
    batch = {id(tensor): len(tensor) for tensor in batched(example)}

    def varied(tensor: Any) -> Any:
        # Padding that moved to the front would leave a causal model nothing to attend to.
        is_mask = ((tensor == 0) | (tensor == tensor.flatten()[tensor.ne(0).int().argmax()])).all()
        return tensor if is_mask else tensor.flip(-1)

    other = each_tensor(lambda t: varied(t) if id(t) in batch else t, example)
    both = each_tensor(lambda t: torch.cat([t, varied(t)]) if id(t) in batch else t, example)
    try:
        return both, leaves(run(module, both))
    except Exception:
        # A model that is bound to its batch can still run the two halves.
        if not all(torch.is_tensor(t) and t.dim() and len(t) in batch.values() for t in outputs):
            return None
        return both, [torch.cat(pair) for pair in zip(outputs, leaves(run(module, other)))]


def record_example(module: Any, example: Example) -> Any:
    state = torch.get_rng_state()
    outputs = run(module, example)
    if not torch.equal(state, torch.get_rng_state()):
        notes.append("The model draws random numbers, as in training, so its outputs will differ.")
    return outputs


def record_larger_batch(module: Any, example: Example, outputs: Any) -> list[Sample]:
    if not batched(example):
        return []
    twice = doubled(module, example, leaves(outputs))
    if twice is None or has_nan(twice[1]):
        notes.append("PyTorch cannot run the model at another batch, so that is not checked.")
        return []
    if all(a.shape == b.shape for a, b in zip(tensors(outputs), tensors(twice[1]))):
        unmet.append(
            "No output grows with the batch. The inputs' first axis may be a sequence, "
            "or a trace may have fixed a loop over it."
        )
    return [twice]


def find_axes(wanted: list[dict[str, Any]], example: Example, *namings: list[str]) -> Axes:
    """An input goes by its name in any of the namings. The first is that of the result."""
    inputs = tensors(example)
    names = [tensor_names(naming, example) for naming in namings]
    axes: Axes = [{} for _ in inputs]
    sizes: dict[str, int] = {}
    for entry in wanted:
        index = next((n.index(entry["input"]) for n in names if entry["input"] in n), None)
        if index is None:
            cause = f"The model has no input “{entry['input']}” to make dynamic."
            raise RefusalError(cause, f"Its inputs are {', '.join(names[0])}.")
        shape, axis = inputs[index].shape, entry["axis"]
        if not -len(shape) <= axis < len(shape):
            cause = f"The input “{entry['input']}” has no axis {axis}."
            raise RefusalError(cause, f"It has {len(shape)}, and the first is 0.")
        axis %= len(shape)
        name = entry["name"] or re.sub(r"\W", "_", f"{names[0][index]}_dim{axis}")
        if sizes.setdefault(name, shape[axis]) != shape[axis]:
            cause = f"“{name}” is both {sizes[name]} and {shape[axis]} in the example."
            raise RefusalError(
                cause, "Give axes the same name only if their sizes are always equal."
            )
        axes[index][axis] = name
    return axes


def resized(example: Example, axes: Axes, names: list[str], grows: bool) -> Example:
    """Twice or half the size keeps what it is a multiple of, as far as that can be."""
    each = iter(axes)

    def resize(tensor: Any) -> Any:
        for axis in [axis for axis, name in next(each).items() if name in names]:
            half = tensor.narrow(axis, 0, tensor.shape[axis] // 2)
            tensor = torch.cat([tensor, tensor], axis) if grows else half.contiguous()
            if tensor.shape[axis] < 2:
                raise ValueError("the exporter treats a size of 0 or 1 as a constant")
        return tensor

    result: Example = each_tensor(resize, example)
    return result


def record_other_sizes(module: Any, example: Example, axes: Axes) -> list[Sample]:
    """Changes one more axis in each sample. Those that PyTorch cannot change leave `axes`."""
    samples: list[Sample] = []
    stuck: list[str] = []
    reason = ""

    def try_changing(names: list[str]) -> bool:
        nonlocal reason
        for grows in (True, False):
            try:
                changed = resized(samples[-1][0] if samples else example, axes, names, grows)
                samples.append((changed, leaves(run(module, changed))))
            except Exception as error:
                reason = explain(error, "run")[0].partition(": ")[2] if grows else reason
            else:
                return True
        return False

    for name in dict.fromkeys(name for named in axes for name in named.values()):
        if not try_changing([name]):
            stuck.append(name)
    # They may have to change together, as the lengths of tokens and of their mask do.
    if stuck and not (len(stuck) > 1 and try_changing(stuck)):
        unmet.append(f"{', '.join(stuck)} stays fixed: PyTorch fails at another size. {reason}")
        axes[:] = [{axis: n for axis, n in named.items() if n not in stuck} for named in axes]
    return samples


def with_batch(example: Example, axes: Axes, batches: list[Sample]) -> tuple[Example, Axes]:
    """Adds the axes that the larger batch has changed, so that none of them has a size of 1."""
    if not batches:
        return example, axes
    grown = iter(tensors(batches[0][0]))
    named: Axes = []

    def grow(tensor: Any) -> Any:
        own = axes[len(named)]
        is_batched = next(grown).shape[:1] != tensor.shape[:1] and 0 not in own
        named.append({0: "batch", **own} if is_batched else own)
        return torch.cat([tensor, tensor]) if is_batched else tensor

    return each_tensor(grow, example), named


def leaf_names(tree: Any, name: str = "") -> list[str]:
    tree = tree._asdict() if hasattr(tree, "_asdict") else tree
    if isinstance(tree, dict):
        parts = [(f"{name}_{key}" if name else str(key), part) for key, part in tree.items()]
    elif isinstance(tree, (tuple, list)):
        stem = name or "output"
        parts = [(f"{stem}_{i}" if len(tree) > 1 else name, part) for i, part in enumerate(tree)]
    else:
        return [name or "output"] * len(leaves(tree))
    return [leaf for key, part in parts for leaf in leaf_names(part, key)]


def names_for(what: str, given: list[str], own: list[str], count: int, taken: list[str]) -> Any:
    if len(given) > count:
        cause = f"{len(given)} {what} names are given, and the model has {count}."
        raise RefusalError(cause, f"Give at most one name for each {what}.")
    if not len(own) == len(set(own)) == count:
        own = [what] if count == 1 else [f"{what}_{index}" for index in range(count)]
    return given + [f"{n}_{what}" if n in given + taken else n for n in own[len(given) :]]


def export_scripted(
    model: Any, samples: list[Sample], axes: Axes, target: Any, **options: Any
) -> None:
    example = samples[0][0]
    dynamic = dict(zip(tensor_names(options["input_names"], example), axes))
    for index, name in enumerate(options["output_names"]):
        shapes = [torch.as_tensor(made[index]).shape for _, made in samples]
        changed = [axis for axis, sizes in enumerate(zip(*shapes)) if len(set(sizes)) > 1]
        is_batched = any(named.get(0) == "batch" for named in axes)
        dynamic[name] = {a: "batch" if is_batched and a == 0 else f"{name}_dim{a}" for a in changed}
    if "dynamo" in inspect.signature(torch.onnx.export).parameters:
        options["dynamo"] = False
    # Without the empty one, a last argument that is a dict would be taken for keywords.
    args = (*copied(example[0]), {})
    dynamic = {name: named for name, named in dynamic.items() if named}
    torch.onnx.export(model, args, target, dynamic_axes=dynamic, **options)


def export_program(model: Any, example: Example, axes: Axes, **options: Any) -> Any:
    args, kwargs = copied(example)
    if any(axes) and not isinstance(model, torch.export.ExportedProgram):
        shapes = torch.export.ShapesCollection()
        for tensor, named in zip(tensors((args, kwargs)), axes):
            if named:
                shapes[tensor] = named
        options["dynamic_shapes"] = shapes.dynamic_shapes(model, args, kwargs)
    # Without the empty one, a last argument that is a dict would be taken for keywords.
    args = args if kwargs else (*args, {})
    return torch.onnx.export(model, args, kwargs=kwargs, dynamo=True, **options)


def export_most_dynamic(model: Any, attempts: list[tuple[Example, Axes]], **options: Any) -> Any:
    """Each attempt has fewer dynamic axes. Any other fault comes again in the last."""
    for example, axes in attempts[:-1]:
        try:
            return export_program(model, example, axes, **options)
        except Exception as error:
            print("With dynamic axes:", explain(error, "export")[0], "Trying with fewer.")
    return export_program(model, *attempts[-1], **options)


def fixed_axes(graph: Any, axes: Axes) -> list[str]:
    """Those that were asked for, and have a number in the export."""
    pairs = zip(graph.inputs, axes)
    return sorted(
        {n for v, named in pairs for a, n in named.items() if isinstance(v.shape[a], int)}
    )


def exports_one_layer(is_scripted: bool) -> bool:
    """If not, the fault lies with the exporter and not with the model."""
    layer, example = torch.nn.Linear(2, 2).eval(), (torch.zeros(1, 2),)
    try:
        if is_scripted:
            names = {"input_names": ["x"], "output_names": []}
            export_scripted(layer, [((example, {}), [])], [], io.BytesIO(), **names)
        else:
            export_program(layer, (example, {}), [])
    except Exception:
        return False
    return True


def separate_outputs(graph: Any, ins: list[str], outs: list[str]) -> None:
    """A tensor that is returned twice, or is an input too, has only kept its last name."""
    ir = importlib.import_module("onnxscript").ir
    for index, (value, name) in enumerate(zip(list(graph.outputs), outs)):
        if any(value is other for other in [*graph.inputs, *graph.outputs[:index]]):
            graph.append(ir.Node("", "Identity", [value]))
            [copy] = graph[-1].outputs
            copy.type, copy.shape = value.type, value.shape
            graph.outputs[index] = copy
        graph.outputs[index].name = name
    for value, name in zip(graph.inputs, ins):
        value.name = name if value.name in outs else value.name


def record(folder: Path, prefix: str, names: list[str], values: list[Any]) -> dict[str, str]:
    numpy = importlib.import_module("numpy")
    files = {}
    for index, (name, value) in enumerate(zip(names, values)):
        tensor = torch.as_tensor(value).detach().cpu()
        tensor = tensor.int_repr() if tensor.is_quantized else tensor
        tensor = torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
        is_foreign = tensor.dtype == torch.bfloat16 or "float8" in str(tensor.dtype)
        files[name] = f"{prefix}-{index}.npy"
        numpy.save(folder / files[name], (tensor.float() if is_foreign else tensor).contiguous())
    return files


def record_all(folder: Path, ins: list[str], outs: list[str], samples: list[Sample]) -> Any:
    """Nothing that goes wrong here is worth the export."""
    if has_nan(samples[0][1]):
        cause = "PyTorch's own outputs have NaN on the example inputs."
        return {"uncompared": cause, "advice": "Use realistic example inputs."}
    # torch.export makes constants of the inputs that are plain numbers.
    fed = leaves if len(ins) == len(leaves(samples[0][0])) else tensors
    try:
        recorded = [
            {
                "inputs": record(folder, f"input{index}", ins, fed(inputs)),
                "outputs": record(folder, f"output{index}", outs, made),
            }
            for index, (inputs, made) in enumerate(samples)
        ]
    except Exception as error:
        for array in folder.glob("*.npy"):
            array.unlink()
        cause = f"PyTorch's outputs could not be recorded: {error}"
        return {"uncompared": cause.splitlines()[0], "advice": "Compare them yourself."}
    return {"samples": recorded}


def convert(source: Path, folder: Path, request: dict[str, Any], begin: Any) -> dict[str, Any]:
    global torch
    require("torch")
    require("onnx", *["onnxscript"] * (request["kind"] == "program"))
    torch = importlib.import_module("torch")
    importlib.import_module("onnx")
    if hasattr(torch.backends, "mha"):
        # The exporter never takes this path, which gives other values at padded positions.
        torch.backends.mha.set_fastpath_enabled(False)
    begin("load")
    model, example = load(source, request)
    module = model.module() if isinstance(model, torch.export.ExportedProgram) else model
    is_scripted = isinstance(model, torch.jit.ScriptModule)
    require(*["onnxscript"] * (not is_scripted))
    if request["inputs"]:
        example = made_up(module, request["inputs"], example)
    if example is None:
        raise RefusalError(
            f"“{source.name}” contains no example inputs.",
            f"{GIVE}: {', '.join(argument_names(module))}.",
        )
    if is_scripted:
        example = without_keywords(module, example)

    begin("run")
    keeps_batch = request["dynamic_batch"] and is_recurrent_with_state(module, example)
    if keeps_batch:
        unmet.append(
            "The batch could not be made dynamic. A recurrent layer's state has it on another "
            "axis: name that in torch.export's dynamic_shapes, and import the .pt2."
        )
    outputs = record_example(module, example)
    given = request["input_names"]
    own = input_names(module, example)
    ins = names_for("input", given, own, len(leaves(example)), request["output_names"])
    axes = find_axes(request["dynamic_axes"], example, ins, own)
    others = record_other_sizes(module, example, axes)
    wants_batch = request["dynamic_batch"] and not keeps_batch
    batches = record_larger_batch(module, example, outputs) if wants_batch else []
    widest = others[-1][0] if others else example

    begin("export", lambda: exports_one_layer(is_scripted))
    keys = leaf_names(outputs)
    outs = names_for("output", request["output_names"], keys, len(leaves(outputs)), ins)
    target = folder / "model" / "model.onnx"
    options = {"output_names": outs, "opset_version": request["opset"]}
    first: Sample = (example, leaves(outputs))
    if is_scripted:
        every = with_batch(widest, axes, batches)[1]
        export_scripted(
            model, [first, *others, *batches], every, str(target), input_names=ins, **options
        )
    else:
        none: Axes = [{} for _ in axes]
        attempts = [with_batch(widest, axes, batches), (widest, axes)] if batches and others else []
        attempts += [(widest, axes)] if others and not batches else []
        attempts += [with_batch(example, none, batches)] if batches else []
        if isinstance(model, torch.export.ExportedProgram):
            attempts = []
        # Where the batch stays fixed here, onnxscope may still free it afterwards.
        attempts.append((example, none))
        program = export_most_dynamic(model, attempts, input_names=given or None, **options)
        if fixed := fixed_axes(program.model.graph, axes):
            unmet.append(f"The exporter has fixed {', '.join(fixed)}. Its log may say why.")
            others = []
        separate_outputs(program.model.graph, ins, outs)
        begin("write")
        program.save(target, external_data=True)
        ins = [value.name for value in program.model.graph.inputs]
    exporter = f"torch {torch.__version__}, {'TorchScript' if is_scripted else 'torch.export'}"
    recorded = record_all(folder, ins, outs, [first, *others, *batches]) if request["check"] else {}
    said = {"notes": list(dict.fromkeys(notes)), "unmet": unmet, "keeps_batch": keeps_batch}
    return {"exporter": exporter, "ends_with_batch": bool(batches), **said, **recorded}


def main(source: str, folder: str, working_folder: str, request: str) -> None:
    channel = open_channel()
    stages = [("start", lambda: True)]

    def begin(stage: str, exporter_works: Any = lambda: True) -> None:
        stages.append((stage, exporter_works))
        os.write(channel, f"\n@stage {stage}\n".encode())

    os.write(channel, f"\n@thread {threading.get_ident():016x}\n".encode())
    faulthandler.enable()
    # The user can do nothing about what this script is blamed for.
    warnings.filterwarnings("ignore", module="__main__")
    threading.Thread(target=send_stacks, args=[channel], daemon=True).start()
    try:
        os.chdir(working_folder)
        result = convert(Path(source), Path(folder), json.loads(request), begin)
    except BaseException as error:
        cause, remedy = explain(error, *stages[-1])
        is_plain = isinstance(error, RefusalError)
        result = {
            "cause": cause,
            "remedy": remedy,
            "lacks": "python" if CHOOSE in remedy else "inputs" if GIVE in remedy else "",
            "traceback": "" if is_plain else traceback.format_exc(),
        }
    text = json.dumps(result, ensure_ascii=False)
    Path(folder, "result.json").write_text(text, encoding="utf-8", errors="replace")
    # Threads that the model's code has started must not keep it waiting.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
