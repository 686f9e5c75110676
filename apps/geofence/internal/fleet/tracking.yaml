# What the processor is told, and what it says.
model: fleet
imports: [definitions.yaml]

enums:
  Event:
    values: {left_route: 1, returned: 2, entered: 3, exited: 4, crossed: 5, dwelt: 6,
      speeding: 7, slowed: 8, silent: 9, resumed: 10, ignored: 11}
  Reason:
    doc: Why a fix was ignored.
    values: {stale: 1, future: 2, inaccurate: 3, no_position: 4, past: 5, unreadable: 6}

values:
  Alert:
    fields:
      number: {id: 1, type: uint64, doc: One more than the last of its shard. The receiver numbers them afresh.}
      vehicle: {id: 2, type: VehicleID}
      at: {id: 3, type: time, doc: "The time of the fix that confirmed it, or for silent, resumed and ignored the server's."}
      event: {id: 4, type: Event}
      place: {id: 5, type: PlaceID, doc: "The route or the zone, if there is one."}
      position: {id: 6, type: Point}
      speed: {id: 7, type: float32, doc: Only for speeding and slowed.}
      received_at: {id: 8, type: time, doc: Set by the receiver.}
      late: {id: 9, type: bool, doc: It comes of fixes that arrived after newer ones.}
      reason: {id: 10, type: Reason, doc: Only for ignored.}
      groups: {id: 11, type: list<GroupID>, doc: The vehicle's.}
  Ignored:
    doc: How many fixes were ignored, by reason.
    fields:
      stale: {id: 1, type: uint64, doc: "Repeats, and with no recorder also late fixes."}
      future: {id: 2, type: uint64}
      inaccurate: {id: 3, type: uint64}
      no_position: {id: 4, type: uint64}
      past: {id: 5, type: uint64, doc: Too old to be late.}
      unreadable: {id: 6, type: uint64}
  VehicleStatus:
    fields:
      id: {id: 1, type: VehicleID}
      route: {id: 2, type: PlaceID}
      speed_limit: {id: 3, type: float32}
      silence: {id: 4, type: duration}
      fixes: {id: 5, type: uint64, doc: "While it is zero, there is no position."}
      position: {id: 6, type: Point}
      seen_at: {id: 7, type: time}
      speed: {id: 8, type: float32}
      off_route: {id: 9, type: bool}
      speeding: {id: 10, type: bool}
      silent: {id: 11, type: bool}
      zones: {id: 12, type: list<PlaceID>, doc: Up to 16 of those that it is in.}
      groups: {id: 13, type: list<GroupID>}
      time_zone: {id: 14, type: string}
      speed_unit: {id: 15, type: SpeedUnit}
      ignored: {id: 16, type: Ignored}
      ignoring: {id: 17, type: Reason, doc: "Why its latest fixes are being ignored, if they are."}
      late: {id: 18, type: uint64, doc: How many of its fixes came late.}

messages:
  Fix:
    id: 3
    key: vehicle
    doc: A vehicle's report of where it was.
    fields:
      vehicle: {id: 1, type: VehicleID}
      at: {id: 2, type: time, doc: Zero for the time of its arrival.}
      position: {id: 3, type: Point, doc: "Devices give (0, 0) when they have none."}
      route: {id: 4, type: PlaceID, doc: "The route that it says it is serving, if it says."}
      accuracy: {id: 5, type: float32, doc: In metres; zero if unknown.}
      speed: {id: 6, type: optional<float32>, doc: In km/h.}
      stamped: {id: 7, type: bool, doc: "The device gave no time, and at is when a gateway spooled the fix."}
      local_time: {id: 8, type: bool, doc: "The device named no zone, and at is its time read as UTC."}
      assumed_knots: {id: 9, type: bool, doc: "The device named no unit, and speed is its number read as knots."}
      unreadable: {id: 10, type: bool, doc: "A gateway has refused the device's request, and this only counts that."}
      held_for: {id: 11, type: duration, doc: How long after at the device still gave this as its position.}
  Raise:
    id: 4
    key: alert.vehicle
    fields:
      alert: {id: 1, type: Alert}
  Timing:
    id: 20
    doc: How long some more fixes took to be acked.
    fields:
      buckets: {id: 1, type: list<uint64>, doc: Counts; see LatencyBound.}
  CheckSilence:
    id: 21
    key: vehicle
    doc: The timer of a vehicle's vigil.
    fields:
      vehicle: {id: 1, type: VehicleID}
  CheckDwell:
    id: 43
    key: vehicle
    doc: The timer of a vehicle that has stopped in a zone, and may send nothing more.
    fields:
      vehicle: {id: 1, type: VehicleID}
  Sweep:
    id: 44
    doc: The timer of a pass over every vehicle.
  GetSummary: {id: 22}
  Summary:
    id: 23
    fields:
      revision: {id: 1, type: uint64}
      vehicles: {id: 2, type: uint64}
      alerts: {id: 3, type: uint64}
      ignored: {id: 4, type: Ignored}
      latencies: {id: 5, type: list<uint64>, doc: The sum of every Timing.}
  GetVehicle:
    id: 24
    key: id
    doc: Its reply has one vehicle, or none.
    fields:
      id: {id: 1, type: VehicleID}
  ListVehicles:
    id: 25
    doc: It asks for the next few vehicles, in no particular order. A page may be empty.
    fields:
      cursor: {id: 1, type: uint64, doc: Zero to start.}
  VehiclePage:
    id: 26
    fields:
      vehicles: {id: 1, type: list<VehicleStatus>}
      next: {id: 2, type: uint64, doc: The cursor to go on from; zero at the end.}
