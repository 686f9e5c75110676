model: fleet

strings:
  VehicleID: {max: 47}
  RouteID: {max: 127}

enums:
  Event:
    values: {left_route: 1, returned: 2}

values:
  Point:
    doc: A place, in degrees.
    fields:
      lat: {id: 1, type: float64}
      lon: {id: 2, type: float64}
  Rule:
    doc: What it means to follow a route.
    fields:
      lines: {id: 1, type: list<list<Point>>}
      corridor: {id: 2, type: float64, doc: How many metres from a line is still on the route.}
      confirm: {id: 3, type: uint16, doc: How many fixes running it takes to leave or to return.}

messages:
  DefineRoute:
    id: 1
    doc: It adds a route, or replaces its rule.
    fields:
      id: {id: 1, type: RouteID}
      rule: {id: 2, type: Rule}
  DefineVehicle:
    id: 2
    doc: It adds a vehicle, or changes its route.
    fields:
      id: {id: 1, type: VehicleID}
      route: {id: 2, type: RouteID, doc: Empty for none.}
  Fix:
    id: 3
    doc: A vehicle's report of where it was.
    fields:
      vehicle: {id: 1, type: VehicleID}
      at: {id: 2, type: time}
      position: {id: 3, type: Point}
      route: {id: 4, type: RouteID, doc: "The route that it says it is serving, if it says."}
  Alert:
    id: 4
    fields:
      vehicle: {id: 1, type: VehicleID}
      at: {id: 2, type: time, doc: The time of the fix that confirmed it.}
      event: {id: 3, type: Event}
      place: {id: 4, type: RouteID}
      position: {id: 5, type: Point}
  RollCall:
    id: 5
    doc: It follows the definitions to the processor, which answers with a Tally.
  Tally:
    id: 6
    fields:
      vehicles: {id: 1, type: uint64}
      fixes: {id: 2, type: uint64}
      stale: {id: 3, type: uint64}

entities:
  Fleet:
    id: 1
    fields:
      routes: {id: 1, type: map<Route>}
      vehicles: {id: 2, type: map<Vehicle>}
      last_route_number: {id: 3, type: uint32}
  Route:
    id: 2
    key: id
    fields:
      id: {id: 1, type: RouteID}
      number: {id: 2, type: uint32, doc: What vehicles know it by; far smaller than its id.}
      rule: {id: 3, type: Rule}
  Vehicle:
    id: 3
    key: id
    fields:
      id: {id: 1, type: VehicleID}
      route_number: {id: 2, type: uint32, doc: Zero for none.}
      route_hint: {id: 9, type: uint32, doc: Where along its route to look for it first.}
      off_route: {id: 3, type: bool}
      streak: {id: 4, type: uint16, doc: How many fixes running have disagreed with off_route.}
      position: {id: 5, type: Point}
      seen_at: {id: 6, type: time}
      fixes: {id: 7, type: uint64}
      stale: {id: 8, type: uint64, doc: How many fixes were ignored for being no newer than the last.}

state: Fleet

channels:
  admin: {id: 1, messages: [DefineRoute, DefineVehicle, RollCall], doc: From administrators to the master.}
  definitions: {id: 2, messages: [DefineRoute, DefineVehicle, RollCall], doc: From the master to the processor.}
  fixes: {id: 3, messages: [Fix], doc: From the gateway to the processor.}
  alerts: {id: 4, messages: [Alert, Tally], doc: From the processor to the receiver.}
