# A request to one of our services. Its host publishes it just before it is answered, for replay.

string service
uint8[] request              # as CDR
string definition            # the request's fields, so that a later release can read it
