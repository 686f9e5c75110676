model: depot
doc: The second version. It has renames, a migration, and one of each kind of addition.

values:
  Tag:
    fields: {colour: string, label: string}
messages:
  Add:
    was: Put
    key: bin
    fields:
      bin: string
      units: {type: int64, was: amount}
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
    fields: {count: int64, stamps: int64, echoes: int64, parts: int64, archived: int64, colours: int64, migrations: int64}
  Stamp:
    doc: It uses all that this version adds, and leads to three echoes.
    key: bin
    fields: {bin: string}
  Echo:
    key: bin
    fields: {bin: string, stamp: int64}
  Census:
    fields: {sizes: list<Size>, exact: bool}
enums:
  Size: {values: [small, large]}
entities:
  Depot:
    fields:
      stamps: {type: int64, sharding: local}
      archive: {type: map<Bin>, sharding: partitioned}
      bins: {type: map<Bin>, sharding: partitioned}
  Bin:
    key: name
    version: 2
    fields:
      stamps: int64
      name: string
      tags: list<Tag>
      tag: Tag
      total: {type: int64, was: count}
      size: {type: optional<Size>, index: true}
      migrations: int64
      echoes: int64
      parts: queue<Part>
      notes: {type: bytes, appendable: true}
  Part:
    fields: {made: time, marks: set<int64>}
state: Depot
channels:
  orders:
    direction: in
    messages: [Add, Label, Drop, Peek, Stamp, Census]
    replies: {Peek: Sight, Census: Sight}
  stamped: {direction: out, messages: [Stamp]}
