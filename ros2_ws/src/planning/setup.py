from setuptools import find_packages, setup

NAME = "beampilot_planning"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "controller = beampilot_planning.controller:Controller.main",
            "departures = beampilot_planning.departures:Departures.main",
            "learner = beampilot_planning.learning.learner:Learner.main",
            "planner = beampilot_planning.planner:Planner.main",
            "pose_filter = beampilot_planning.pose_filter:PoseFilter.main",
            "supervisor = beampilot_planning.supervisor:Supervisor.main",
        ]
    },
)
