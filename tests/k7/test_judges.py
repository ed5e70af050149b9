"""comma's packer, parser, limiter and C safety code, as judges of our frames."""

import ctypes
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

opendbc = pytest.importorskip("opendbc", reason="opendbc installs on Python 3.11 and 3.12 only")

from opendbc.can import CANPacker, CANParser  # noqa: E402
from opendbc.car.hyundai import hyundaican  # noqa: E402
from opendbc.car.hyundai.interface import CarInterface  # noqa: E402
from opendbc.car.hyundai.values import CarControllerParams  # noqa: E402
from opendbc.car.lateral import apply_driver_steer_torque_limits  # noqa: E402

from beampilot_vehicle_k7.car.car import Car  # noqa: E402
from beampilot_vehicle_k7.car.dbc import LAYOUTS  # noqa: E402
from beampilot_vehicle_k7.car.sender import Sender  # noqa: E402
from beampilot_vehicle_k7.car.torque import Steering, limited  # noqa: E402

DBC = "hyundai_kia_generic"
PARAMS = CarInterface.get_non_essential_params("KIA_K7_2017")
HYUNDAI, HYBRID = 8, 2


@pytest.fixture(scope="module")
def parse():
    parser = CANParser(DBC, [(name, 0) for name in LAYOUTS], 0)

    def values(name, data):
        parser.update([(1, [(LAYOUTS[name].address, data, 0)])])
        return dict(parser.vl[name])

    return values


def test_every_signal_of_our_dbc_reads_as_in_opendbcs(parse):
    source = random.Random(1)
    for name, layout in [*LAYOUTS.items()] * 40:
        data = source.randbytes(layout.length)
        ours, theirs = layout.decode(int.from_bytes(data, "little")), parse(name, data)
        assert ours == pytest.approx({signal: theirs[signal] for signal in ours})


def test_opendbcs_packer_makes_the_same_bytes(parse):
    source, packer = random.Random(2), CANPacker(DBC)
    for _ in range(1000):
        car, steering, templates = Car(), Steering(), {}
        # opendbc drops the bits that its DBC does not name, and we pass them on.
        for name in ("LKAS11", "CLU11", "MDPS12"):
            layout = LAYOUTS[name]
            values = parse(name, source.randbytes(layout.length))
            values |= {key: 0 for key in values if "Unknown" in key}
            word = int.from_bytes(packer.make_can_msg(name, 0, values)[1], "little")
            assert car.accept(0.0, layout.encode(layout.bus, word, {}))
            templates[name] = values
        steering.torque, steering.request = source.randint(-384, 384), source.random() < 0.5
        engaged, button, sender = source.random() < 0.5, source.choice((1, 2)), Sender()
        sender.frames(car, True, steering), sender.frames(car, True, steering)
        lkas, _, helper, pulse, mdps = sender.frames(car, engaged, steering, button)

        count = int(templates["LKAS11"]["CF_Lkas_MsgCount"]) + 3
        asked = (steering.torque, steering.request, False, templates["LKAS11"])
        shown = (False, 3 if engaged else 4, engaged, False, False, 0, 0)
        assert lkas.data == hyundaican.create_lkas11(packer, count, PARAMS, *asked, *shown)[1]
        cluster = templates["CLU11"]
        assert pulse.data == hyundaican.create_clu11(packer, 3, cluster, button, PARAMS)[1]

        # opendbc never sends these two, so only their packing is its own.
        least = (37.5 if cluster["CF_Clu_SPEED_UNIT"] else 60) * steering.request
        cluster = cluster | {"CF_Clu_Vanz": max(cluster["CF_Clu_Vanz"], least)}
        assert helper.data == hyundaican.create_clu11(packer, 3, cluster, 0, PARAMS)[1]
        idle = templates["MDPS12"] | {"CF_Mdps_ToiActive": 0, "CF_Mdps_ToiUnavail": 1}
        idle |= {"CF_Mdps_MsgCount2": 3, "CF_Mdps_Chksum2": 0}
        idle["CF_Mdps_Chksum2"] = sum(packer.make_can_msg("MDPS12", 2, idle)[1]) % 256
        assert mdps.data == packer.make_can_msg("MDPS12", 2, idle)[1]


def test_the_limiter_is_opendbcs():
    source, limits = random.Random(3), CarControllerParams(PARAMS)
    for _ in range(3000):
        case = source.randint(-500, 500), source.randint(-384, 384), source.randint(-400, 400)
        case = tuple(value // source.choice((1, 1, 50)) for value in case)
        assert limited(*case) == apply_driver_steer_torque_limits(*case, limits)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("gcc"):
        pytest.skip("comma's safety code needs gcc")
    built, shim = (
        tmp_path_factory.mktemp("safety") / "safety.so",
        Path(__file__).with_name("safety_shim.c"),
    )
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-I", opendbc.INCLUDE_PATH, "-o", built, shim], check=True
    )
    loaded = ctypes.CDLL(str(built))
    loaded.judge.restype = ctypes.c_bool
    return loaded


@pytest.fixture
def safety(library):
    """Return whether comma's Hyundai mode passes a frame of ours, after one of the car's MDPS12."""
    assert library.set_safety_hooks(HYUNDAI, HYBRID) == 0

    def passes(tick, frame, mdps12=None, allowed=True):
        ctypes.c_uint32.in_dll(library, "clock_us").value = tick * 10_000
        ctypes.c_bool.in_dll(library, "controls_allowed").value = allowed
        if mdps12:  # it knows no car with the steering unit on bus 1
            library.judge(False, 0, mdps12.address, mdps12.data, len(mdps12.data))
        return library.judge(True, frame.bus, frame.address, frame.data, len(frame.data))

    return passes


def test_the_safety_code_blocks_what_it_should_and_judges_only_bus_0(rig, safety):
    def lkas11(torque, request=1):
        return LAYOUTS["LKAS11"].encode(
            0, 0, {"CR_Lkas_StrToqReq": torque, "CF_Lkas_ActToi": request}
        )

    assert not safety(0, lkas11(4)) and not safety(1, lkas11(3, request=0))
    assert not safety(2, lkas11(3), allowed=False) and safety(3, lkas11(3))
    assert not any(safety(4, frame) for sent in rig.steer().sent for frame in sent if frame.bus)
    res, set_ = (
        LAYOUTS["CLU11"].encode(0, 0, {"CF_Clu_CruiseSwState": button}) for button in (1, 2)
    )
    assert safety(5, res) and not safety(6, set_)


@pytest.mark.parametrize("seed", range(2))
def test_commas_safety_code_accepts_every_lkas11_of_a_random_drive(rig, safety, seed):
    source, heard, closed = random.Random(seed), [], []
    rig.spoil = lambda frames: heard.append(next(f for f in frames if f.address == 0x251)) or frames
    while rig.now < 150:
        rig.engaged = source.random() < 0.9 and "door_open" not in closed  # as the supervisor does
        rig.trust = float(source.random() < 0.95)
        rig.k7.set_speed(source.choice((0.5, *[20.0] * 9)))
        rig.k7.forced = {"CF_Gway_DrvDrSw": source.random() < 0.04}
        rig.mute = {source.choice(rig.node.reads)} if source.random() < 0.06 else set()
        torque, angle = source.uniform(-2, 2), source.choice((0, 0, 0, 0, 60, -84, 85, -300))
        hand, shake = source.choice((0, 0, 0, 120, -170, 400)), source.choice((0, 5, 150))
        for _ in range(source.randint(1, 250)):
            rig.torque = source.gauss(torque, 0.2)
            rig.signals["SAS_Angle"] = source.gauss(angle, 0.4)
            rig.signals["CR_Mdps_StrColTq"] = max(-1000, min(source.gauss(hand, shake), 1000))
            rig.run(0.01)
        closed = rig.gates
    ticks = [(tick, sent[0], heard[tick]) for tick, sent in enumerate(rig.sent) if sent]
    assert [tick for tick, *frames in ticks if not safety(tick, *frames)] == []
    assert not rig.k7.steering.fault
    torque, request = rig.steering.T  # and the drive was a hard one
    assert (torque.min(), torque.max()) == (-384, 384) and np.abs(np.diff(request)).sum() > 20
