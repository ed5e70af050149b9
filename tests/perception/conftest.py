"""Small ONNX graphs with the names, shapes and types of comma's, which tell what they are fed."""

import base64
import pickle

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

PAIR = [1, 12, 128, 256]
U8, F16, F32 = "uint8", "float16", "float32"
INPUTS = {
    "A": {
        "new_img": (U8, [2, 6, 128, 256]),
        "desire": (F32, [8]),
        "traffic_convention": (F32, [1, 2]),
        "action_t": (F32, [1, 2]),
        "state_img_q": (U8, [2, 5, 6, 128, 256]),
        "state_desire_q": (F32, [100, 1, 8]),
        "state_feat_q": (F32, [96, 1, 512]),
    },
    "B": {
        "img": (U8, PAIR),
        "big_img": (U8, PAIR),
        "desire_pulse": (F32, [1, 25, 8]),
        "features_buffer": (F32, [1, 24, 512]),
        "traffic_convention": (F32, [1, 2]),
        "action_t": (F32, [1, 2]),
    },
    "vision": {"img": (U8, PAIR), "big_img": (U8, PAIR)},
    "policy": {
        "desire_pulse": (F16, [1, 25, 8]),
        "features_buffer": (F16, [1, 25, 512]),
        "traffic_convention": (F16, [1, 2]),
    },
    "D": {
        "input_imgs": (F16, PAIR),
        "big_input_imgs": (F16, PAIR),
        "desire": (F16, [1, 100, 8]),
        "traffic_convention": (F16, [1, 2]),
        "lateral_control_params": (F16, [1, 2]),
        "prev_desired_curv": (F16, [1, 100, 1]),
        "features_buffer": (F16, [1, 99, 512]),
    },
}
INPUTS["E"] = INPUTS["A"] | {
    "state_desire_q": (F32, [132, 1, 8]),
    "state_feat_q": (F32, [128, 1, 512]),
}
INPUTS["early vision"] = INPUTS["vision"]
INPUTS["early policy"] = {
    "desire": (F16, [1, 25, 8]),
    "traffic_convention": (F16, [1, 2]),
    "lateral_control_params": (F16, [1, 2]),
    "prev_desired_curv": (F16, [1, 25, 1]),
    "features_buffer": (F16, [1, 25, 512]),
}
INPUTS["G"] = INPUTS["D"] | {"nav_features": (F16, [1, 256]), "nav_instructions": (F16, [1, 150])}
HALVES = {"C": ("vision", "policy"), "F": ("early vision", "early policy")}
VISION = {
    "meta": (0, 55), "desire_pred": (55, 87), "pose": (87, 99), "wide_from_device_euler": (99, 105),
    "road_transform": (105, 117), "lane_lines": (117, 645), "lane_lines_prob": (645, 653),
    "road_edges": (653, 917), "lead": (917, 1061), "lead_prob": (1061, 1064),
    "hidden_state": (1064, 1576),
}  # fmt: skip
WHOLE = VISION | {"plan": (1576, 2566), "desire_state": (2566, 2574), "pad": (-2, None)}
OLD = {
    "plan": (0, 4955), "lane_lines": (4955, 5483), "lane_lines_prob": (5483, 5491),
    "road_edges": (5491, 5755), "lead": (5755, 5857), "lead_prob": (5857, 5860),
    "desire_state": (5860, 5868), "meta": (5868, 5916), "desire_pred": (5916, 5948),
    "pose": (5948, 5960), "wide_from_device_euler": (5960, 5966), "sim_pose": (5966, 5978),
    "road_transform": (5978, 5990), "desired_curvature": (5990, 5992), "hidden_state": (5992, None),
}  # fmt: skip
EARLY_VISION = VISION | {
    "lead": (917, 1019), "lead_prob": (1019, 1022), "hidden_state": (1022, 1534), "pad": (-2, None),
}  # fmt: skip
EARLY_POLICY = {
    "plan": (0, 4955), "desire_state": (4955, 4963), "desired_curvature": (4963, 4965),
    "pad": (-3, None),
}  # fmt: skip
OUTPUTS = {
    "A": (F32, 2576, WHOLE),
    "B": (F32, 2576, WHOLE),
    "vision": (F16, 1576, VISION),
    "policy": (F16, 1000, {"plan": (0, 990), "desire_state": (990, 998), "pad": (-2, None)}),
    "D": (F16, 6504, OLD),
    "E": (F32, 2580, WHOLE | {"action": (2574, 2578)}),
    "early vision": (F16, 1536, EARLY_VISION),
    "early policy": (F16, 4968, EARLY_POLICY),
    "G": (F16, 6504, OLD),
}
HEIGHT = 1.25


class Graph:
    """Builds a graph from calls such as `graph.Add(a, b)`, in which arrays become constants."""

    def __init__(self):
        self.nodes, self.constants = [], []

    def __getattr__(self, kind):
        def add(*inputs, name=None, **attributes):
            names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
            name = name or f"node{len(self.nodes)}"
            self.nodes.append(helper.make_node(kind, names, [name], **attributes))
            return name

        return add

    def _constant(self, value):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def pick(self, tensor, places):
        """Return some of a tensor's values, by their places in memory, as floats."""
        picked = self.Gather(self.Reshape(tensor, [-1]), np.array(places, np.int64))
        return self.Cast(picked, to=onnx.TensorProto.FLOAT)

    def push(self, queue, newest, axis):
        older = self.Slice(queue, [1], [1000], [axis])
        return self.Concat(older, newest, axis=axis, name=f"next_{queue}")


def onnx_type(name):
    return helper.np_dtype_to_tensor_dtype(np.dtype(name))


def reports(graph, kind):
    """Return what the graph was fed, by name. A picture's hidden state is its first pixel."""
    frame, found, names = 6 * 128 * 256, {}, INPUTS[kind]
    if has_queues := "new_img" in names:
        pictures = graph.push("state_img_q", graph.Unsqueeze("new_img", [1]), 1)
        found["pictures"] = graph.pick(pictures, np.array([0, 4, 5, 9]) * frame)
        pulses = graph.push("state_desire_q", graph.Reshape("desire", [1, 1, 8]), 0)
        pulses = graph.ReduceMax(graph.Reshape(pulses, [-1, 4, 8]), axes=[1])
        slots = np.arange(0, names["state_feat_q"][1][0], 4)
        found["features"] = graph.pick("state_feat_q", slots * 512)
        graph.push("state_feat_q", graph.Expand(graph.pick("new_img", [0]), [1, 1, 512]), 0)
    elif "policy" not in kind:
        views = [graph.pick(name, [0, frame]) for name in list(names)[:2]]
        found["pictures"] = graph.Concat(*views, axis=0)
    if "vision" in kind:
        return found
    if not has_queues:
        pulses = "desire" if "desire" in names else "desire_pulse"
        found["features"] = graph.pick(
            "features_buffer", np.arange(names["features_buffer"][1][1]) * 512
        )
    pulses = graph.Reshape(graph.Cast(pulses, to=onnx.TensorProto.FLOAT), [-1, 8])
    found["desires"] = graph.MatMul(pulses, np.arange(8, dtype=np.float32))
    for name in names:
        if name.startswith(("traffic", "action", "lateral", "prev", "nav")):
            found[name] = graph.pick(name, range(np.prod(names[name][1])))
    return found


def write(path, kind, heads, probe, inputs, slices):
    """Write one file. `heads` holds the first values of any head, and the rest are zero."""
    dtype, length, bounds = OUTPUTS[kind]
    table = {name: slice(*ends) for name, ends in bounds.items()}
    values, graph = np.zeros(length, np.float32), Graph()
    for name, head in {"road_transform": [0, 0, HEIGHT], **heads}.items():
        if name in table:
            values[table[name]][: np.size(head)] = np.ravel(head)
    found = reports(graph, kind)
    if "pictures" in found:
        fed_back = np.zeros(length, np.float32)
        fed_back[table["hidden_state"]] = 1
        if probe and "desired_curvature" in table:
            fed_back[table["desired_curvature"]] = 2
        values = graph.Add(values, graph.Mul(fed_back, graph.pick(found["pictures"], [1])))
    graph.Cast(graph.Reshape(values, [1, -1]), to=onnx_type(dtype), name="outputs")
    for name, tensor in found.items():
        graph.Identity(tensor, name=f"fed_{name}")

    ports = INPUTS[kind] | inputs
    results = {"outputs": (dtype, [1, length])}
    results |= {f"next_{name}": port for name, port in ports.items() if name.startswith("state_")}
    results |= {f"fed_{name}": (F32, None) for name in found if probe}
    ends = (
        [helper.make_tensor_value_info(n, onnx_type(t), shape) for n, (t, shape) in side.items()]
        for side in (ports, results)
    )
    built = helper.make_graph(graph.nodes, kind, *ends, graph.constants)
    model = helper.make_model(built, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    table = {name: part for name, part in (table | slices).items() if part is not None}
    text = base64.encodebytes(pickle.dumps(table)).decode()
    helper.set_model_props(model, {"output_slices": text, "model_checkpoint": f"stand-in {kind}"})
    onnx.save(model, path)
    return path


@pytest.fixture
def stand_in(tmp_path):
    """Write a model of an interface. With `probe`, its `fed_` outputs hold what it was fed."""

    def make(interface, *, probe=False, inputs=None, slices=None, **heads):
        rest = heads, probe, inputs or {}, slices or {}
        if interface not in HALVES:
            return write(tmp_path / f"{interface}.onnx", interface, *rest)
        vision, policy = HALVES[interface]
        write(tmp_path / "driving_policy.onnx", policy, *rest)
        return write(tmp_path / "driving_vision.onnx", vision, *rest)

    return make
