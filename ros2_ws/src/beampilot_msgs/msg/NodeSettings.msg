# All of one node's settings. Its host publishes them at the start, and whenever one changes.

string node
string values                # a JSON object
