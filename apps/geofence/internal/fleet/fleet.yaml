# The state of the three apps, and the channels between them. Distances are in metres, and speeds in km/h.
model: fleet
imports: [definitions.yaml, tracking.yaml, history.yaml]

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
      # The processor.
      ignored: {id: 9, type: Ignored, sharding: local}
      latencies: {id: 10, type: list<uint64>, sharding: local}
      # The processor and the receiver.
      last_alert: {id: 11, type: uint64, sharding: local}
      # The receiver.
      history: {id: 12, type: "map<uint64, Alert>", sharding: local, doc: The last few alerts; their numbers are consecutive.}
      retention: {id: 13, type: Retention, sharding: local}
      webhooks: {id: 14, type: ordered_map<Webhook>, sharding: local, found_by: [NoteDelivery.id]}
      origin: {id: 15, type: string, sharding: local, doc: "Random, so that no two systems give out the same alert id."}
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
      silence: {id: 14, type: duration}
      visits: {id: 15, type: map<Visit>}
      vigil: {id: 16, type: Vigil}
      pace: {id: 17, type: Pace}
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
    doc: The fix from which to work out the speed of a vehicle whose device gives none.
    fields:
      position: {id: 1, type: Point}
      at: {id: 2, type: time}
      doubt: {id: 3, type: float64}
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
      Publish, GetCatalogue, ListRoutes, ListZones]
    replies: {DefineRoute: Outcome, RemoveRoute: Outcome, DefineZone: Outcome, RemoveZone: Outcome,
      DefineVehicle: Outcome, RemoveVehicle: Outcome, Publish: Revision, GetCatalogue: Catalogue,
      ListRoutes: RoutePage, ListZones: ZonePage}
  definitions:
    id: 2
    doc: From the master to the processor.
    messages: [DefineRoute, RemoveRoute, DefineZone, RemoveZone, DefineVehicle, RemoveVehicle, DefineSettings, Revision]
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
    messages: [GetSummary, GetVehicle, ListVehicles]
    replies: {GetSummary: Summary, GetVehicle: VehiclePage, ListVehicles: VehiclePage}
  archive:
    id: 6
    doc: From administrators and couriers to the receiver.
    messages: [FindAlerts, DefineRetention, DefineWebhook, RemoveWebhook, NoteDelivery, GetArchive]
    replies: {FindAlerts: AlertPage, DefineWebhook: Outcome, RemoveWebhook: Outcome, GetArchive: ArchiveStatus}
