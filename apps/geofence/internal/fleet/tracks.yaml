# What passes between the processor and the recorder, and what the recorder is asked.
# A field of bytes holds track points, as package track encodes them.
model: fleet
imports: [tracking.yaml]

values:
  TrackPoint:
    doc: A fix as a track keeps it.
    fields:
      at: {id: 1, type: int64, doc: In milliseconds since 1970.}
      lat: {id: 2, type: int64, doc: In ten-millionths of a degree.}
      lon: {id: 3, type: int64}
      speed: {id: 4, type: optional<uint32>, doc: In hundredths of a km/h.}
      accuracy: {id: 5, type: uint32, doc: In centimetres; zero if unknown.}
      route: {id: 6, type: uint64, doc: The number of the vehicle's route; zero for none.}
      late: {id: 7, type: bool}
      undated: {id: 8, type: bool, doc: It has the time of its arrival.}
      unrouted: {id: 9, type: bool, doc: "It is late and named no route, so that of the point before it is likelier."}
  Subtree:
    doc: Where a chunk of a track is, and the period that it covers together with the chunks under it.
    fields:
      segment: {id: 1, type: uint64}
      offset: {id: 2, type: uint32}
      size: {id: 3, type: uint32}
      height: {id: 4, type: uint8}
      earliest: {id: 5, type: int64, doc: In milliseconds since 1970.}
      latest: {id: 6, type: int64}
  TrackIndex:
    doc: The roots of a track's trees, oldest first.
    fields:
      roots: {id: 1, type: list<Subtree>}
  TrackRetention:
    fields:
      bytes: {id: 1, type: uint64}
      age: {id: 2, type: duration, doc: From when a fix was recorded.}
  SegmentInfo:
    fields:
      number: {id: 1, type: uint64}
      size: {id: 2, type: uint32}
      opened_at: {id: 3, type: time}
      written_at: {id: 4, type: time}
  Mismatch:
    doc: An alert that a track gives, and that was raised with another time, or is being withheld.
    fields:
      alert: {id: 1, type: Alert}
      raised_as: {id: 2, type: time, doc: Zero while it is withheld.}
  Whereabouts:
    doc: What holds for some points running.
    fields:
      points: {id: 1, type: uint32}
      off_route: {id: 2, type: bool}
      zones: {id: 3, type: list<PlaceID>}

messages:
  # From the processor to the recorder.
  Record:
    id: 50
    key: vehicle
    fields:
      vehicle: {id: 1, type: VehicleID}
      points: {id: 2, type: bytes}
  RecordLate:
    id: 51
    key: vehicle
    doc: It is answered with one Review or more.
    fields:
      vehicle: {id: 1, type: VehicleID}
      points: {id: 2, type: bytes}
      context: {id: 3, type: duration, doc: How much of the track on either side may bear on their alerts.}
  Mark:
    id: 52
    key: vehicle
    doc: It follows all that had been sent of a track by some time.
    fields:
      vehicle: {id: 1, type: VehicleID}
      at: {id: 2, type: time}
  ForgetTrack:
    id: 53
    key: vehicle
    fields:
      vehicle: {id: 1, type: VehicleID}
  # From the recorder to the processor.
  Review:
    id: 54
    key: vehicle
    doc: A stretch of a track, to be judged without some late fixes and with them.
    fields:
      vehicle: {id: 1, type: VehicleID}
      known: {id: 2, type: bytes}
      late: {id: 3, type: bytes, doc: None of these is known.}
      repeats: {id: 4, type: uint64, doc: How many more came that were known.}
  # The processor's timers.
  SendBacklog:
    id: 55
    key: vehicle
    fields:
      vehicle: {id: 1, type: VehicleID}
  RaiseWithheld:
    id: 56
    key: vehicle
    fields:
      vehicle: {id: 1, type: VehicleID}
  # Questions for the processor.
  GetUnrecorded:
    id: 57
    key: vehicle
    doc: It asks for the points that have not been sent to the recorder, and sends a Mark after those that have.
    fields:
      vehicle: {id: 1, type: VehicleID}
  Unrecorded:
    id: 58
    fields:
      found: {id: 1, type: bool, doc: Whether there is such a vehicle.}
      points: {id: 2, type: bytes}
      mark: {id: 3, type: time}
  Locate:
    id: 59
    key: vehicle
    doc: It asks where points are, by the routes and zones as they are now.
    fields:
      vehicle: {id: 1, type: VehicleID}
      points: {id: 2, type: bytes}
  Located:
    id: 60
    fields:
      runs: {id: 1, type: list<Whereabouts>}
  # Questions for the recorder.
  GetTrack:
    id: 61
    fields:
      vehicle: {id: 1, type: VehicleID}
      since: {id: 2, type: int64, doc: In milliseconds since 1970.}
      until: {id: 3, type: int64, doc: Not included.}
      mark: {id: 4, type: time, doc: That which must have come.}
  TrackPage:
    id: 62
    fields:
      behind: {id: 1, type: bool, doc: The mark has not come yet. Ask again.}
      points: {id: 2, type: bytes}
      next: {id: 3, type: int64, doc: The since of the next page; until if there is none.}
  DefineTrackRetention:
    id: 63
    fields:
      retention: {id: 1, type: TrackRetention}
  GetRecorder: {id: 64}
  RecorderStatus:
    id: 65
    fields:
      retention: {id: 1, type: TrackRetention}
      bytes: {id: 2, type: uint64}
  # The recorder's own.
  ExpireTracks: {id: 66}
  ReadTrack:
    id: 67
    fields:
      index: {id: 1, type: TrackIndex}
      since: {id: 2, type: int64}
      until: {id: 3, type: int64}
      ticket: {id: 4, type: string}
  ReadContext:
    id: 68
    fields:
      vehicle: {id: 1, type: VehicleID}
      index: {id: 2, type: TrackIndex, doc: As it was before the late points.}
      late: {id: 3, type: bytes}
      done: {id: 4, type: uint32, doc: How many of them are in earlier reviews.}
      context: {id: 5, type: duration}
  ContextRead:
    id: 69
    fields:
      known: {id: 1, type: bytes}
      late: {id: 2, type: bytes}
      repeats: {id: 3, type: uint64}
      done: {id: 4, type: uint32}
      more: {id: 5, type: bool}
