"""Steering by torque: the controller, the description of a car for it, and the rack's learner."""

from beampilot_planning.torque.controller import Rack, TorqueController
from beampilot_planning.torque.learner import TorqueLearner
from beampilot_planning.torque.steering import K7, Steering

__all__ = ["K7", "Rack", "Steering", "TorqueController", "TorqueLearner"]
