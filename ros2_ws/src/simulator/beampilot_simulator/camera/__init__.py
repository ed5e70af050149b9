"""The simulator's camera: a perspective picture of a place and its road users."""

from beampilot_simulator.camera.look import Air, Light, Look, Paving, Roadside, Stripe, Weather
from beampilot_simulator.camera.renderer import Renderer

__all__ = ["Air", "Light", "Look", "Paving", "Renderer", "Roadside", "Stripe", "Weather"]
