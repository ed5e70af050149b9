import numpy as np
import pytest

from beampilot_benches.k7.virtual_car import VirtualK7
from beampilot_core import msgs, topics
from beampilot_core.stamps import header, stamp
from beampilot_vehicle_k7.car.links import Transmitter
from beampilot_vehicle_k7.car.panda_can import PandaCan, PandaCanSettings


class Wire(Transmitter):
    """A link with nothing between the node and the test."""

    def __init__(self):
        self.arriving, self.sent = [], []

    def receive(self, now, engaged):
        return self.arriving

    def send(self, frames):
        self.sent = list(frames)

    def close(self):
        pass


class Rig:
    """panda_can between a virtual K7 at 72 km/h and a stack that does as the test says."""

    def __init__(self, link=None, **settings):
        self.k7, self.wire = VirtualK7(), Wire()
        self.k7.set_speed(20.0)
        self.signals = self.k7.signals
        self.node = PandaCan(PandaCanSettings(**{"transmit": True, **settings}))
        self.node.open_link = lambda now: link(self) if link else self.wire
        self.node.steady = lambda: self.now
        self.published = {topic: [] for topic in PandaCan.writes}
        self.node.outlets = {topic: found.append for topic, found in self.published.items()}
        self.ticks, self.engaged, self.torque, self.lead = 0, False, 0.0, None
        self.trust, self.solved, self.picture_age, self.ratio = 1.0, True, 0.06, 15.0
        self.mute = set()  # the stack's topics that have stopped
        self.spoil = lambda frames: frames
        self.sent = []  # a list of frames for each tick
        self.node.start(0.0)

    @property
    def now(self):
        return self.ticks / 100

    def run(self, seconds):
        for _ in range(round(seconds * 100)):
            self.k7.hear(self.wire.sent)
            self.wire.arriving, self.wire.sent = self.spoil(self.k7.speak()), []
            for topic, message in self._stack():
                if topic not in self.mute:
                    self.node.receive(self.now, topic, message)
            self.node.tick(self.now)
            if self.ticks % 10 == 0:
                self.node.report_cruise(self.now)
            self.sent.append(self.wire.sent)
            self.ticks += 1
        return self

    def _stack(self):
        stamped = header(self.now, "")
        yield topics.MOTION, msgs.Motion(stamped)
        command = msgs.ControlCommand(stamped, mode=int(self.engaged), steering_torque=self.torque)
        yield topics.CONTROL, command
        if self.ticks % 5 == 0:
            captured, path = stamp(self.now - self.picture_age), msgs.Curve(probability=self.trust)
            yield topics.MODEL, msgs.ModelOutput(stamped)
            yield topics.LEARNED, msgs.LearnedValues(stamped, self.ratio)
            yield topics.PLAN, msgs.Plan(stamped, captured, self.solved, path)
            yield topics.STATUS, msgs.DriveStatus(stamped, int(self.engaged))
            yield topics.LEADS, msgs.Leads(stamped, [self.lead] if self.lead else [])

    def steer(self, torque=0.1, seconds=0.3):
        self.run(0.05)
        self.engaged, self.torque = True, torque
        return self.run(seconds)

    def hold(self, signal, value, seconds=0.1):
        self.signals[signal] = value
        self.run(seconds)
        self.signals[signal] = 0
        return self.run(0.06)

    def press(self, button, seconds=0.1):
        return self.hold("CF_Clu_CruiseSwState", button, seconds)

    def last(self, topic):
        return self.published[topic][-1]

    @property
    def gates(self):
        return [gate.name for gate in self.last(topics.NOTICES).gates]

    @property
    def alerts(self):
        return [alert.name for alert in self.last(topics.NOTICES).alerts]

    @property
    def steering(self):
        """The torque and the request bit of each LKAS11 so far, read by hand."""
        payloads = [tick[0].data for tick in self.sent if tick]
        return np.array([((d[2] | (d[3] & 7) << 8) - 1024, d[3] >> 3 & 1) for d in payloads])

    @property
    def asked(self):
        return tuple(self.steering[-1].tolist())

    @property
    def buttons(self):
        """The tick and the button of each of our CLU11 frames on bus 0."""
        frames = ((tick, frame) for tick, sent in enumerate(self.sent) for frame in sent)
        return [(tick, frame.data[0] & 7) for tick, frame in frames if frame[:2] == (0, 0x4F1)]


@pytest.fixture
def make_rig():
    return Rig


@pytest.fixture
def rig():
    return Rig()
