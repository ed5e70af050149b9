from setuptools import find_packages, setup

NAME = "beampilot_simulator"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={NAME: ["scenarios/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "camera = beampilot_simulator.camera_nodes:Camera.main",
            "fleet = beampilot_simulator.fleet:Fleet.main",
            "ideal_model = beampilot_simulator.ideal_model:IdealModel.main",
            "simulator = beampilot_simulator.simulator:Simulator.main",
        ]
    },
)
