"""A trip's states in the words that a person is shown."""

from beampilot_core.msgs import TripStatus

TRIP_STATES = {
    TripStatus.OFF: "the trip has ended",
    TripStatus.PLANNING: "planning",
    TripStatus.DRIVING: "driving",
    TripStatus.WAITING_FOR_SIGNAL: "waiting for a signal",
    TripStatus.WAITING_FOR_TRAFFIC: "waiting for traffic",
    TripStatus.RECOVERING: "recovering",
    TripStatus.APPROACHING: "approaching",
    TripStatus.STOPPING: "stopping",
    TripStatus.PAUSED: "paused",
}
