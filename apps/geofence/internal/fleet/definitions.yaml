# What administrators define.
model: fleet

strings:
  VehicleID: {max: 47}
  PlaceID: {max: 127, doc: "The name of a route, a zone or a webhook."}
  GroupID: {max: 47}

enums:
  SpeedUnit:
    values: {kn: 1, mps: 2, kmh: 3, mph: 4}

values:
  Point:
    doc: A place, in degrees.
    fields:
      lat: {id: 1, type: float64}
      lon: {id: 2, type: float64}
  RouteRule:
    doc: What it means to follow a route.
    fields:
      lines: {id: 1, type: list<list<Point>>}
      corridor: {id: 2, type: float64, doc: How many metres from a line is still on the route.}
      confirm: {id: 3, type: uint16, doc: How many fixes running it takes to leave or to return.}
      straight: {id: 4, type: bool, doc: "Whether edges are straight in degrees, as in GeoJSON, and not great circles."}
  ZoneRule:
    doc: Some polygons, or else a circle, and what to watch for there.
    fields:
      polygons: {id: 1, type: list<list<list<Point>>>, doc: "Each is an outer ring, and then its holes."}
      centre: {id: 2, type: Point}
      radius: {id: 3, type: float64}
      confirm: {id: 4, type: uint16, doc: How many fixes running it takes to enter or to exit.}
      dwell: {id: 5, type: duration, doc: The stay that raises dwelt; zero for none.}
      speed_limit: {id: 6, type: float32, doc: Zero for none.}
      groups: {id: 7, type: list<GroupID>, doc: Those whose vehicles it applies to; empty for all.}
      hours: {id: 8, type: string, doc: "When it raises alerts, as package hours reads it; empty for always."}
      time_zone: {id: 9, type: string, doc: That of the hours.}
      straight: {id: 10, type: bool, doc: "Whether edges are straight in degrees, as in GeoJSON, and not great circles."}
  Settings:
    doc: The rules for the whole fleet.
    fields:
      max_accuracy: {id: 1, type: float32, doc: A fix that is less accurate is ignored.}
      margin: {id: 2, type: float32, doc: How far past an edge a fix must be to count as past it.}
      max_gap: {id: 3, type: duration, doc: Fixes farther apart in time cross no zone.}
      speed_limit: {id: 4, type: float32, doc: Zero for none.}
      confirm_speed: {id: 5, type: uint16, doc: How many fixes running it takes to be speeding or to have slowed.}
      silence: {id: 6, type: duration, doc: The time without a fix that raises silent; zero for none.}
  GroupRule:
    doc: The limits of a group's vehicles. Zero is for the fleet's.
    fields:
      speed_limit: {id: 1, type: float32}
      silence: {id: 2, type: duration}
  Membership:
    fields:
      groups: {id: 1, type: list<GroupID>}
  NamedGroup:
    fields:
      id: {id: 1, type: GroupID}
      rule: {id: 2, type: GroupRule}
  NamedRoute:
    fields:
      id: {id: 1, type: PlaceID}
      rule: {id: 2, type: RouteRule}
  NamedZone:
    fields:
      id: {id: 1, type: PlaceID}
      rule: {id: 2, type: ZoneRule}

messages:
  DefineRoute:
    id: 1
    doc: It adds a route, or replaces its rule.
    fields:
      id: {id: 1, type: PlaceID}
      rule: {id: 2, type: RouteRule}
  DefineVehicle:
    id: 2
    key: id
    doc: It adds a vehicle, or changes the fields that are present.
    fields:
      id: {id: 1, type: VehicleID}
      route: {id: 2, type: optional<PlaceID>, doc: Empty for none.}
      speed_limit: {id: 3, type: optional<float32>, doc: Zero for the fleet's.}
      silence: {id: 4, type: optional<duration>, doc: Zero for the fleet's.}
      membership: {id: 5, type: optional<Membership>}
      time_zone: {id: 6, type: optional<string>, doc: That of its device's times that name none; empty for UTC.}
      speed_unit: {id: 7, type: optional<SpeedUnit>, doc: That of its device's speeds that name none; zero for knots.}
  DefineZone:
    id: 5
    doc: It adds a zone, or replaces its rule.
    fields:
      id: {id: 1, type: PlaceID}
      rule: {id: 2, type: ZoneRule}
  DefineSettings:
    id: 6
    fields:
      settings: {id: 1, type: Settings}
  RemoveRoute:
    id: 7
    doc: Its vehicles are left with no route.
    fields:
      id: {id: 1, type: PlaceID}
  RemoveZone:
    id: 8
    doc: Vehicles that are in it raise no exit.
    fields:
      id: {id: 1, type: PlaceID}
  RemoveVehicle:
    id: 9
    key: id
    fields:
      id: {id: 1, type: VehicleID}
  Outcome:
    id: 10
    fields:
      existed: {id: 1, type: bool, doc: Whether what was defined or removed was there before.}
  Publish:
    id: 11
    doc: It sends a Revision after the definitions so far, to tell when the processor has them.
  Revision:
    id: 12
    fields:
      number: {id: 1, type: uint64}
  GetCatalogue: {id: 13}
  Catalogue:
    id: 14
    fields:
      settings: {id: 1, type: Settings}
      vehicles: {id: 2, type: uint64}
      routes: {id: 3, type: uint64}
      zones: {id: 4, type: uint64}
      places_version: {id: 5, type: uint64, doc: It rises with each change to a route or a zone.}
  ListRoutes:
    id: 15
    doc: It asks for routes in order of id. A page may hold fewer than the limit.
    fields:
      from: {id: 1, type: PlaceID}
      limit: {id: 2, type: uint32, doc: Zero for as many as fit.}
  RoutePage:
    id: 16
    fields:
      routes: {id: 1, type: list<NamedRoute>}
      next: {id: 2, type: PlaceID, doc: Where to go on from; empty at the end.}
  ListZones:
    id: 17
    doc: It is as ListRoutes.
    fields:
      from: {id: 1, type: PlaceID}
      limit: {id: 2, type: uint32}
  ZonePage:
    id: 18
    fields:
      zones: {id: 1, type: list<NamedZone>}
      next: {id: 2, type: PlaceID}
  DefineGroup:
    id: 39
    doc: It adds a group, or replaces its rule.
    fields:
      id: {id: 1, type: GroupID}
      rule: {id: 2, type: GroupRule}
  RemoveGroup:
    id: 40
    doc: Its limits end. Its name stays on the vehicles, zones and webhooks that have it.
    fields:
      id: {id: 1, type: GroupID}
  ListGroups: {id: 41}
  GroupList:
    id: 42
    fields:
      groups: {id: 1, type: list<NamedGroup>}
