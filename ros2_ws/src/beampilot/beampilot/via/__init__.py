"""One module a backend, whose `reroute` puts it between the simulator and the stack."""

BENCHES = ("beamng", "k7", "metadrive")
