"""The one behaviour layer: what to follow, yield to and stop for, on any reference path."""
