# Source this after `make ros`: it is colcon's setup file, plus the libraries that came from pip.
_beampilot_ws="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
export PYTHONPATH="$_beampilot_ws/.python${PYTHONPATH:+:$PYTHONPATH}"
source "$_beampilot_ws/install/setup.bash"
unset _beampilot_ws
