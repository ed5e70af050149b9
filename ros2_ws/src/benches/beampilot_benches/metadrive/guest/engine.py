"""Start MetaDrive's engine, with no task, agent or map of its own."""

import os
from typing import Any

from metadrive import MetaDriveEnv
from metadrive.engine.core.our_pbr import OurPipeline
from metadrive.engine.engine_utils import initialize_engine
from panda3d.core import loadPrcFileData

SAMPLES = 4  # a pixel; MetaDrive asks for 16, which Mesa's software renderer does not have
PANDA_SETTINGS = """
load-display p3headlessgl
# The window only gets a copy of the scene's own buffer.
framebuffer-multisample 0
multisamples 0
# It takes poses that are nearly alike for the same one.
transform-cache 0
"""


def start_engine(seed: int, step: float, picture: tuple[int, int] | None = None) -> Any:
    """Return the engine, which draws only if it is given a `picture`'s width and height."""
    config = MetaDriveEnv.default_config()
    config.update({"physics_world_step_size": step, "show_interface": False, "show_fps": False})
    config["vehicle_config"].update({"need_navigation": False})
    if picture:
        loadPrcFileData("", PANDA_SETTINGS)
        # In software, anisotropic filtering takes seconds a picture.
        os.environ["MESA_EXTENSION_OVERRIDE"] = " ".join(
            f"-GL_{kind}_texture_filter_anisotropic" for kind in ("ARB", "EXT")
        )
        # MetaDrive has no setting for its samples.
        make = OurPipeline.__init__
        OurPipeline.__init__ = lambda self, **rest: make(self, **rest | {"msaa_samples": SAMPLES})
        config.update({"image_observation": True, "window_size": picture})
        config.update({"multi_thread_render": False, "disable_model_compression": True})
        config["vehicle_config"].update({"image_source": "main_camera"})
    engine = initialize_engine(config)
    engine.seed(seed)
    config["image_observation"] = False  # or every vehicle would get a camera
    # Panda3D's generated shaders, which add shadows, exist only on x86. Draw alike everywhere.
    engine.render.setShaderOff()
    return engine
