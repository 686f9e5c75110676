model: m
values:
  Place: {fields: {name: string, lat: float64}}
messages:
  Misspelt: {key: place.nmae, fields: {place: Place}}
  Inexact: {key: place.lat, fields: {place: Place}}
  TooDeep: {key: id.first, fields: {id: string}}
entities:
  Root:
    fields:
      count: {type: int64, sharding: partitioned}
      prices: {type: "map<decimal, int64>", sharding: partitioned}
      users: {type: map<User>, sharding: partitioned}
      other: {type: int64, sharding: split}
  User:
    key: id
    fields:
      id: string
      email: {type: string, index: unique, sharding: local}
state: Root
channels:
  c: {messages: [Misspelt], broadcast: all}
