from setuptools import find_packages, setup

NAME = "beampilot_navigation"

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
            "journal = beampilot_navigation.journal:Journal.main",
            "navigator = beampilot_navigation.navigator:Navigator.main",
            "router = beampilot_navigation.routing.router:Router.main",
        ]
    },
)
