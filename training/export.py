"""Join the stages, with comma's heads: python -m training.export FOLDER [--out FILE]"""

import argparse
import base64
import hashlib
import math
import pickle
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_perception.heads import HEAD_SIZES, T_IDXS
from beampilot_perception.model_files import SHIPPED_MODEL
from training.crops import CURVES, FAR, NEAR
from training.labels import HEIGHT, PLAN_SPEED
from training.quantise import blank_inputs, quantise
from training.sightings import Sighter
from training.surveyor import Survey, Surveyor
from training.tracer import PATHS, Tracer, shifted

_UNKNOWN = math.log(1000.0)  # the log std of what one picture cannot tell
_TRACED = 7  # the point of a line at the far end of the close view
_LOG_STD_PER_SPREAD = math.log(2) / 2  # a Laplace distribution's std is its spread times root 2
# A row of values along the plan, times this, is their rate of change.
_RATE = torch.gradient(torch.eye(33), spacing=(torch.from_numpy(T_IDXS),), dim=1)[0]


class Network(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sighter, self.surveyor, self.tracer = Sighter(folder), Surveyor(), Tracer()
        self.surveyor.load_state_dict(torch.load(folder / "surveyor.pt"))
        self.tracer.load_state_dict(torch.load(folder / "tracer.pt"))

    def forward(
        self, img: Tensor, big_img: Tensor, close_img: Tensor, camera_height: Tensor
    ) -> Tensor:
        near, far = big_img[:, :, NEAR.plane_rows].float(), img[:, :, FAR.plane_rows].float()
        survey = self.surveyor(self.sighter(near, far), HEIGHT / camera_height)
        before, ours, after = survey.curves.split([1, 2, CURVES - 3], 1)
        chances = self.tracer(
            close_img.float(), ours, survey.curve_spreads[:, 1:3, _TRACED, 0].exp()
        )
        curves = torch.cat([before, shifted(ours, chances.exp() @ PATHS), after], 1)
        heads = _heads(survey._replace(curves=curves))
        return torch.cat([heads[name].reshape(1, size) for name, size in HEAD_SIZES.items()], 1)


def _heads(survey: Survey) -> dict[str, Tensor]:
    """Return a single picture's survey in comma's layout: all means, then all log stds."""
    curves, curve_spreads, plan, plan_spreads, logits, places, spreads, in_lane = (
        x[0] for x in (*survey[:-1], *survey.vehicles)
    )
    lead, lead_spreads, in_our_lane = _lead(places, spreads, in_lane)
    # Spreads were learned on roads. Without one, widen them and withdraw everything else.
    doubt = functional.softplus(-logits[0])
    widen = _LOG_STD_PER_SPREAD + doubt.clamp(max=5)
    lines, lead_logit = logits[1:] - doubt, in_our_lane - doubt
    curves = torch.stack([curves, curve_spreads + widen])

    yaw, yaw_std = plan[:, 3], plan_spreads[:, 3] + widen
    zero, unknown = torch.zeros(33), torch.full((33,), _UNKNOWN)
    velocity = [PLAN_SPEED * yaw.cos(), PLAN_SPEED * yaw.sin(), zero]
    means = [*plan[:, :3].unbind(1), *velocity, *[zero] * 5, yaw, zero, zero, yaw @ _RATE]
    # The heading's error builds up over about a second, so its rate is as uncertain as it is.
    stds = [
        *(plan_spreads[:, :3] + widen).unbind(1),
        *[unknown] * 8,
        yaw_std,
        unknown,
        unknown,
        yaw_std,
    ]

    now = torch.tensor([1.0, 0, 0, 0, 0, 0]).view(6, 1) * torch.tensor([1.0, 1.0, 0.0, 0.0])
    lead_stds = now * functional.pad(lead_spreads + widen, (0, 2)) + (1 - now) * _UNKNOWN
    leads = torch.stack([functional.pad(lead, (0, 2)).expand(6, 4), lead_stds])
    return {
        "lane_lines": curves[:, :4],
        "lane_lines_prob": torch.stack([-lines, lines], 1),
        "road_edges": curves[:, 4:],
        "lead": leads[:, None].expand(2, 3, 6, 4),
        "lead_prob": lead_logit.expand(3),
        "plan": torch.stack([torch.stack(means, 1), torch.stack(stds, 1)]),
        "road_transform": torch.tensor([0.0, 0.0, HEIGHT, 0.0, 0.0, 0.0, *[_UNKNOWN] * 6]),
    }


def _lead(places: Tensor, spreads: Tensor, in_lane: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the nearest vehicle that is probably in our lane, or else the likeliest."""
    log_x, y = places[:, 0].log(), places[:, 1]
    first = (100 * in_lane.clamp(max=0) - log_x).argmax(0, keepdim=True)
    # It is often sighted several times, and the nearest sighting is the one that errs the most.
    doubt = spreads[:, 0] - log_x
    apart = (log_x - log_x[first]) / (2 * (doubt.exp() + doubt[first].exp()))
    alike = -(apart**2 + (y - y[first]) ** 2) / 2
    weights = (alike - 3 * doubt - functional.softplus(-in_lane)).softmax(0)
    place = torch.stack([(weights * log_x).sum().exp(), (weights * y).sum()])
    return place[None], weights[None] @ spreads, in_lane[first]


def _add_metadata(model: onnx.ModelProto) -> None:
    """Give a model the metadata that comma's have, and no other."""
    graph = model.graph
    # The exporter notes the paths of its source files on everything.
    for parts in (
        [graph],
        graph.node,
        graph.input,
        graph.output,
        graph.value_info,
        graph.initializer,
    ):
        for part in parts:
            del part.metadata_props[:]
    model.ir_version = 9  # the newest that onnxruntime 1.17 reads
    bounds = pairwise(accumulate(HEAD_SIZES.values(), initial=0))
    slices = {name: slice(*ends) for name, ends in zip(HEAD_SIZES, bounds, strict=True)}
    digest = hashlib.sha256(graph.SerializeToString()).hexdigest()
    properties = {
        "output_slices": base64.b64encode(pickle.dumps(slices, protocol=4)).decode(),
        "model_checkpoint": f"beampilot-{digest[:12]}",
    }
    onnx.helper.set_model_props(model, properties)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED_MODEL)
    args = parser.parse_args()
    inputs = blank_inputs()
    program = torch.onnx.export(
        Network(args.folder).eval(),
        tuple(map(torch.from_numpy, inputs.values())),
        input_names=list(inputs),
        output_names=["outputs"],
        opset_version=18,
    )
    assert program is not None
    model = quantise(program.model_proto, np.load(args.folder / "planes.npy", mmap_mode="r"))
    _add_metadata(model)
    onnx.checker.check_model(model)
    onnx.save(model, args.out)


if __name__ == "__main__":
    main()
