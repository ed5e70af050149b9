import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

NAME = "beampilot_beam_bridge"
LUA_MOD = Path(__file__).resolve().parents[3] / "lua_mod"


class BuildWithMod(build_py):
    """The mod is kept at the top of the repository, out of `package_data`'s reach."""

    def run(self) -> None:
        super().run()
        built = Path(self.build_lib, NAME, LUA_MOD.name)
        shutil.rmtree(built, ignore_errors=True)
        shutil.copytree(LUA_MOD, built)


setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    cmdclass={"build_py": BuildWithMod},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "capture = beampilot_beam_bridge.capture.node:Capture.main",
            "udp_bridge = beampilot_beam_bridge.link.udp_bridge:UdpBridge.main",
            "uinput = beampilot_beam_bridge.wheel.node:Uinput.main",
        ]
    },
)
