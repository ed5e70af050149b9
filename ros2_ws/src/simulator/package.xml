<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot_simulator</name>
  <version>0.1.0</version>
  <description>The built-in simulator: roads, towns, vehicles, camera, scenarios and scoring.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>beampilot_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pyproj</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <!-- SUMO's wheels link to these, and to libXrender, which has no rosdep key. -->
  <exec_depend>libatomic</exec_depend>
  <exec_depend>libx11</exec_depend>
  <exec_depend>libxext</exec_depend>
  <exec_depend>opengl</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- Missing from Ubuntu 24.04, or too old there: `make ros` installs these. -->
    <pip_depend>eclipse-sumo</pip_depend>
    <pip_depend>libsumo</pip_depend>
    <pip_depend>numba</pip_depend>
    <pip_depend>opencv-python-headless</pip_depend>
    <pip_depend>shapely</pip_depend>
    <pip_depend>sumolib</pip_depend>
  </export>
</package>
