# What one node has to tell the supervisor. It replaces that node's last, and lapses after 0.5 s.

std_msgs/Header header
string source                # the node's name
Gate[] gates                 # the closed ones, most important first
Alert[] alerts
