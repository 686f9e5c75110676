model: depot
doc: The first of two versions of an app, on which upgrades and rollbacks are tested.

values:
  Tag:
    fields: {label: string}
messages:
  Put:
    key: bin
    fields: {bin: string, amount: int64}
  Label:
    key: bin
    fields: {bin: string, label: string}
  Drop:
    key: bin
    fields: {bin: string}
  Peek:
    key: bin
    fields: {bin: string}
  Sight:
    fields: {count: int64}
entities:
  Depot:
    fields:
      bins: {type: map<Bin>, sharding: partitioned}
  Bin:
    key: name
    fields: {name: string, count: int64, tag: Tag, tags: list<Tag>}
state: Depot
channels:
  orders:
    direction: in
    messages: [Put, Label, Drop, Peek]
    replies: {Peek: Sight}
