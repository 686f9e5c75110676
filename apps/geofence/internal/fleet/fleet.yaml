# The state of the four apps, and the channels between them. Distances are in metres, and speeds in km/h.
model: fleet
imports: [definitions.yaml, tracking.yaml, history.yaml, tracks.yaml]

entities:
  Fleet:
    id: 1
    doc: Each app uses its own part.
    fields:
      # The master and the processor.
      routes: {id: 1, type: ordered_map<Route>, sharding: shared, found_by: [DefineRoute.id]}
      vehicles: {id: 2, type: map<Vehicle>, sharding: partitioned, found_by: [Fix.vehicle, DefineVehicle.id]}
      zones: {id: 3, type: ordered_map<Zone>, sharding: shared, found_by: [DefineZone.id]}
      settings: {id: 4, type: Settings, sharding: shared}
      last_zone_number: {id: 5, type: uint64, sharding: shared}
      spare_route_numbers: {id: 6, type: queue<uint64>, sharding: shared}
      revision: {id: 7, type: uint64, sharding: shared, doc: That of the last Publish.}
      places_version: {id: 8, type: uint64, sharding: shared, doc: It rises with each change to a route or a zone.}
      groups: {id: 16, type: "ordered_map<GroupID, GroupRule>", sharding: shared}
      # The processor.
      stand_ins: {id: 18, type: map<Vehicle>, sharding: local, found_by: [Review.vehicle], doc: Empty but during a Review.}
      backlog_points: {id: 19, type: uint64, sharding: local, doc: How many late points are waiting; after a reshard it is only an estimate.}
      sweep_cursor: {id: 20, type: uint64, sharding: local}
      ignored: {id: 9, type: Ignored, sharding: local}
      latencies: {id: 10, type: list<uint64>, sharding: local}
      # The processor and the receiver.
      last_alert: {id: 11, type: uint64, sharding: local}
      # The receiver.
      history: {id: 12, type: "map<uint64, Alert>", sharding: local, doc: The last few alerts; their numbers are consecutive.}
      retention: {id: 13, type: Retention, sharding: local}
      webhooks: {id: 14, type: ordered_map<Webhook>, sharding: local, found_by: [NoteDelivery.id]}
      origin: {id: 15, type: string, sharding: local, doc: "Random, so that no two systems give out the same alert id."}
      # The recorder.
      tracks: {id: 21, type: map<Track>, sharding: local, found_by: [Record.vehicle]}
      track_retention: {id: 22, type: TrackRetention, sharding: local}
      open_segment: {id: 23, type: SegmentInfo, sharding: local}
      sealed_segments: {id: 24, type: queue<SegmentInfo>, sharding: local}
      sealed_bytes: {id: 25, type: uint64, sharding: local}
  Route:
    id: 2
    key: id
    fields:
      id: {id: 1, type: PlaceID}
      number: {id: 2, type: uint64, doc: What vehicles know it by; see RouteSlot.}
      rule: {id: 3, type: RouteRule}
  Zone:
    id: 4
    key: id
    fields:
      id: {id: 1, type: PlaceID}
      number: {id: 2, type: uint64, doc: What visits know it by; never used again.}
      rule: {id: 3, type: ZoneRule}
  Vehicle:
    id: 3
    key: id
    fields:
      id: {id: 1, type: VehicleID}
      route_number: {id: 2, type: uint64, doc: Zero for none.}
      route_hint: {id: 3, type: uint32, doc: Where along its route to look for it first.}
      route_streak: {id: 4, type: uint16, doc: How many fixes running have disagreed with off_route.}
      off_route: {id: 5, type: bool}
      silent: {id: 6, type: bool}
      position: {id: 7, type: Point}
      seen_at: {id: 8, type: time}
      fixes: {id: 9, type: uint64, doc: How many were not ignored.}
      speed: {id: 10, type: float32, doc: "As its device last gave it, or as worked out under a limit."}
      speed_limit: {id: 11, type: float32}
      speed_streak: {id: 12, type: uint16}
      speeding: {id: 13, type: bool}
      grouped: {id: 24, type: bool, doc: "Whether it has any groups. Each fix asks, and this is quicker than the set."}
      silence: {id: 14, type: duration}
      visits: {id: 15, type: map<Visit>}
      vigil: {id: 16, type: Vigil}
      pace: {id: 17, type: Pace}
      groups: {id: 18, type: set<GroupID>}
      device: {id: 19, type: Device}
      tally: {id: 20, type: Tally}
      instant: {id: 21, type: Instant}
      backlog: {id: 22, type: Backlog}
      presumed: {id: 23, type: Presumed}
      tail: {id: 25, type: bytes, appendable: true, doc: "The newest points of its track, encoded, which the recorder is yet to be sent."}
  Visit:
    id: 5
    key: zone
    doc: A vehicle is in a zone, or has touched it and is not yet clearly away.
    fields:
      zone: {id: 1, type: uint64}
      entered_at: {id: 2, type: time, doc: Zero until the entry is confirmed.}
      streak: {id: 3, type: uint16, doc: How many fixes running have been clearly on the other side.}
      dwelt: {id: 4, type: bool}
      from: {id: 5, type: optional<Point>, doc: "Where it was just before, outside."}
      pierced: {id: 6, type: bool, doc: Its way from there went in and out again.}
  Pace:
    id: 8
    doc: The fix from which to work out the speed of a vehicle.
    fields:
      position: {id: 1, type: Point}
      at: {id: 2, type: time}
      doubt: {id: 3, type: float64}
      limit: {id: 4, type: float32, doc: That which has held since.}
      claimed: {id: 5, type: float32, doc: The highest speed that the device has given since.}
      proved: {id: 6, type: float32, doc: "What the last stretch showed, if that was more than the device gave."}
  Device:
    id: 9
    doc: How to read what a vehicle's device leaves unsaid.
    fields:
      time_zone: {id: 1, type: string}
      speed_unit: {id: 2, type: SpeedUnit}
  Tally:
    id: 10
    doc: A vehicle's fixes that did not move it.
    fields:
      ignored: {id: 1, type: Ignored}
      late: {id: 2, type: uint64}
      run_after: {id: 3, type: time, doc: The vehicle's seen_at when the latest run of them began. The run is over once that changes.}
      run_began: {id: 4, type: time, doc: By the server's clock.}
      run_length: {id: 5, type: uint64}
      run_reason: {id: 6, type: Reason}
      run_raised: {id: 7, type: bool}
  Instant:
    id: 11
    doc: The positions that a vehicle has given for one time, if there were several.
    fields:
      at: {id: 1, type: time}
      positions: {id: 2, type: list<Point>}
  Backlog:
    id: 12
    doc: A vehicle's late fixes, and what came of them.
    fields:
      points: {id: 1, type: list<TrackPoint>, doc: Those that are yet to be sent to the recorder.}
      began: {id: 2, type: time, doc: When the first of the points came.}
      mismatches: {id: 3, type: list<Mismatch>}
  Presumed:
    id: 13
    doc: The last stay whose dwelt was raised with no fix to show it.
    fields:
      zone: {id: 1, type: uint64}
      entered_at: {id: 2, type: time}
  Track:
    id: 15
    key: vehicle
    fields:
      vehicle: {id: 1, type: VehicleID}
      index: {id: 2, type: TrackIndex}
      mark: {id: 3, type: time, doc: That of the last Mark.}
  Vigil:
    id: 6
    doc: The wait for a vehicle's next fix.
    fields:
      heard_at: {id: 1, type: time, doc: By the server's clock.}
      silence: {id: 2, type: duration, doc: That for which the timer was set.}
  Webhook:
    id: 7
    key: id
    fields:
      id: {id: 1, type: PlaceID}
      target: {id: 2, type: Target}
      progress: {id: 3, type: Progress}

state: Fleet

channels:
  admin:
    id: 1
    doc: From administrators to the master.
    messages: [DefineRoute, RemoveRoute, DefineZone, RemoveZone, DefineVehicle, RemoveVehicle, DefineSettings,
      DefineGroup, RemoveGroup, Publish, GetCatalogue, ListRoutes, ListZones, ListGroups]
    replies: {DefineRoute: Outcome, RemoveRoute: Outcome, DefineZone: Outcome, RemoveZone: Outcome,
      DefineVehicle: Outcome, RemoveVehicle: Outcome, Publish: Revision, GetCatalogue: Catalogue,
      ListRoutes: RoutePage, ListZones: ZonePage, DefineGroup: Outcome, RemoveGroup: Outcome, ListGroups: GroupList}
  definitions:
    id: 2
    doc: From the master to the processor.
    messages: [DefineRoute, RemoveRoute, DefineZone, RemoveZone, DefineVehicle, RemoveVehicle, DefineSettings, Revision,
      DefineGroup, RemoveGroup]
    broadcast: true
  fixes:
    id: 3
    doc: From the gateway to the processor.
    messages: [Fix, Timing]
  alerts:
    id: 4
    doc: From the processor to the receiver.
    messages: [Raise]
  enquiries:
    id: 5
    doc: Questions for the processor.
    messages: [GetSummary, GetVehicle, ListVehicles, GetUnrecorded, Locate]
    replies: {GetSummary: Summary, GetVehicle: VehiclePage, ListVehicles: VehiclePage, GetUnrecorded: Unrecorded, Locate: Located}
  archive:
    id: 6
    doc: From administrators and couriers to the receiver.
    messages: [FindAlerts, DefineRetention, DefineWebhook, RemoveWebhook, NoteDelivery, GetArchive]
    replies: {FindAlerts: AlertPage, DefineWebhook: Outcome, RemoveWebhook: Outcome, GetArchive: ArchiveStatus}
  tracks:
    id: 7
    doc: From the processor to the recorder.
    messages: [Record, RecordLate, Mark, ForgetTrack]
  reviews:
    id: 8
    doc: From the recorder to the processor.
    messages: [Review]
  recordings:
    id: 9
    doc: From administrators to the recorder.
    messages: [GetTrack, DefineTrackRetention, GetRecorder]
    replies: {GetTrack: TrackPage, GetRecorder: RecorderStatus}
