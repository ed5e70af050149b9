# Shows that a node is running, far sooner than its diagnostics could.

string node
uint32 life                  # differs between two runs of a node, so that a second one shows
bool essential               # whether the drive depends on the node
