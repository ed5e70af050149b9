description: For recordings.py. Pictures that compress badly, many cars, and a disengagement.
duration: 15
weather: rain
traffic: 60
road:
  lanes: 3
  oncoming_lanes: 3
  segments: [{length: 100}, {length: 3000, radius: 700, transition: 80}]
ego: {lane: 1, speed: 25}
events: [{at: 9, brake: true}, {at: 9.5, brake: false}, {at: 10, engage: true}]
