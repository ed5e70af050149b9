"""Which files are taken, what they run on, and what is said of those that are refused."""

import base64
import contextlib
import os
import pickle
import subprocess
import sys

import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnxruntime.capi.onnxruntime_pybind11_state import RuntimeException

from beampilot_core.errors import InputError
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.slices import parse_slices


def encoded(table, protocol=4):
    return base64.b64encode(pickle.dumps(table, protocol)).decode()


def test_a_pair_goes_by_either_file_or_its_folder(stand_in, tmp_path):
    vision, policy = stand_in("C"), tmp_path / "driving_policy.onnx"
    for path in (vision, policy, tmp_path):
        assert [stage.path for stage in DrivingModel(path).stages] == [vision, policy]
    policy.unlink()
    with pytest.raises(InputError, match=r"No such file.*driving_policy\.onnx"):
        DrivingModel(vision)
    with pytest.raises(InputError, match="half of a pair"):
        DrivingModel(vision.rename(tmp_path / "half.onnx"))


@pytest.mark.parametrize(
    ("interface", "change", "message"),
    [
        ("D", {"inputs": {"radar": ("float16", [1, 256])}}, "D .*radar is unknown"),
        ("A", {"inputs": {"state_feat_q": ("float32", [128, 1, 512])}}, r"of \[96, 1, 512\]"),
        ("B", {"inputs": {"action_t": ("int64", [1, 2])}}, "action_t is int64 instead of float16"),
        ("B", {"slices": {"plan": slice(0, 10)}}, "plan head has 10 values instead of 990 or 4955"),
        ("B", {"slices": {"plan": slice(1576, 9000)}}, "'plan' head does not lie within its 2576"),
        ("B", {"slices": {"plan": slice(0, 1980, 2)}}, "'plan' head is not a plain slice"),
        ("B", {"slices": {"hidden_state": None}}, "it has no hidden_state head"),
        ("D", {"slices": {"desired_curvature": None}}, "it has no desired_curvature head"),
    ],
)  # fmt: skip
def test_an_unknown_model_is_refused_with_the_difference(stand_in, interface, change, message):
    with pytest.raises(InputError, match=message):
        DrivingModel(stand_in(interface, **change))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda model: model.metadata_props.pop(0), "has no output_slices"),
        (lambda model: model.graph.output.pop(0), "no output named outputs"),
        (lambda model: model.graph.output.pop(), "needs an output next_state_feat_q"),
    ],
)
def test_a_model_that_lacks_a_part_is_refused(stand_in, spoil, message):
    model = onnx.load(path := stand_in("A"))
    spoil(model)
    onnx.save(model, path)
    with pytest.raises(InputError, match=message):
        DrivingModel(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short, damaged, or not an ONNX file"),
        (lambda data: b"<!DOCTYPE html><title>Sign in</title>", "not an ONNX file"),
        (lambda data: b"", "B.onnx is empty"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "only a Git LFS pointer"),
    ],
)
def test_a_damaged_file_is_refused(stand_in, spoil, message):
    path = stand_in("B")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        DrivingModel(path)


def test_a_graph_that_cannot_run_is_refused_before_the_drive(stand_in):
    model = onnx.load(path := stand_in("B"))
    gather = next(node for node in model.graph.node if node.op_type == "Gather")
    places = next(each for each in model.graph.initializer if each.name == gather.input[1])
    places.raw_data = places.raw_data[:-1] + b"\x01"
    onnx.save(model, path)
    with pytest.raises(InputError, match=r"cannot use the model .*out of data bounds"):
        DrivingModel(path)


def test_the_table_of_heads_can_run_no_code(stand_in, tmp_path):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match="mkdir, not only slices"):
        DrivingModel(stand_in("B", slices={"pad": Intruder()}))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (encoded([1, 2]), "not a table of names"),
        (encoded({"plan": slice("a", 2)}), "does not lie within"),
        ("A" * 100_004, "longer than the limit"),
        (base64.b64encode(b"]r\xff\xff\xff\x7f.").decode(), "not a table"),  # a 32 GB memo
        (encoded({"plan": bytearray(1)}, 5), "cannot be read"),
    ],
    ids=["list", "text", "long", "memo", "bytearray"],
)
def test_a_wrong_table_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse_slices(text, 100)


BOUND = st.none() | st.integers(-100, 100)


@given(
    st.dictionaries(st.text("plan_é", max_size=6), st.builds(slice, BOUND, BOUND)),
    st.integers(0, 5),
)
def test_any_table_of_slices_picks_the_same_values(table, protocol):
    parsed, values = parse_slices(encoded(table, protocol), 100), range(100)
    assert {n: values[p] for n, p in parsed.items()} == {n: values[p] for n, p in table.items()}


@given(st.integers(0, 60), st.binary(max_size=4), st.integers(0, 4))
def test_a_corrupted_table_gives_slices_or_a_refusal(at, inserted, removed):
    data = pickle.dumps({"plan": slice(0, 90), "pad": slice(-2, None)}, 4)
    text = base64.b64encode(data[:at] + inserted + data[at + removed :]).decode()
    with contextlib.suppress(ValueError):
        assert all(0 <= p.start <= 100 >= p.stop for p in parse_slices(text, 100).values())


@pytest.fixture
def runtime(monkeypatch):
    """An onnxruntime that has GPU providers, of which those in `working` have a driver."""

    class Session(onnxruntime.InferenceSession):
        working = ("Tensorrt", "CUDA", "CPU")
        fuses_badly = False

        def __init__(self, data, options, providers):
            if self.fuses_badly and options.graph_optimization_level.name != "ORT_DISABLE_ALL":
                raise RuntimeException("SimplifiedLayerNormFusion")
            super().__init__(data, options, ["CPUExecutionProvider"])
            self.asked = providers

        def get_providers(self):
            return [name for name in self.asked if name.startswith(self.working)]

    installed = [f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "Azure", "CPU")]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: installed)
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    return Session


def test_a_gpu_is_used_if_it_works_and_is_named(runtime, stand_in):
    path = stand_in("B")
    assert DrivingModel(path).description == "B.onnx (interface B) runs on CUDA"
    assert DrivingModel(path, gpu=False).provider == DrivingModel().provider == "CPU"
    runtime.working = ("CPU",)
    assert DrivingModel(path).provider == "CPU"


def test_a_graph_that_optimising_breaks_is_loaded_as_it_is(runtime, stand_in):
    runtime.fuses_badly = True
    assert DrivingModel(stand_in("D")).interface.name == "D"


def test_onnxruntime_is_kept_from_reporting_its_use(tmp_path):
    dropped = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME")
    environment = {k: v for k, v in os.environ.items() if k not in dropped} | {
        "HOME": str(tmp_path)
    }
    # The first statement sets the switch before anything could be sent.
    script = "import os, beampilot_perception\nassert os.environ['ORT_DISABLE_TELEMETRY']\n"
    script += "import onnxruntime"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert not list(tmp_path.rglob("deviceid"))
