<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>beampilot_hud</name>
  <version>0.1.0</version>
  <description>The HUD with its window, sounds and video, the web console and the drive report.</description>
  <maintainer email="maintainers@beampilot.example">The beampilot authors</maintainer>
  <license>MIT</license>

  <exec_depend>beampilot_core</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- Missing from Ubuntu 24.04, or too old there: `make ros` installs these. -->
    <pip_depend>av</pip_depend>
    <pip_depend>opencv-python-headless</pip_depend>
    <pip_depend>pillow</pip_depend>
    <pip_depend>pygame-ce</pip_depend>
    <pip_depend>tornado</pip_depend>
  </export>
</package>
