from setuptools import find_packages, setup

NAME = "beampilot_hud"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={f"{NAME}.console": ["page/*"], f"{NAME}.report": ["*.html", "*.css", "*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "console = beampilot_hud.console.node:Console.main",
            "film = beampilot_hud.video:Film.main",
            "hud = beampilot_hud.hud:Hud.main",
            "markers = beampilot_hud.rviz.markers:Markers.main",
            "speaker = beampilot_hud.speaker:Speaker.main",
            "window = beampilot_hud.window:Window.main",
        ]
    },
)
