# Every kind of type and collection. The stored fixtures were written under this model, and the
# recorded sample of generated API comes from it: change it only as a user safely could.
model: museum

strings:
  Code: {max: 7}

enums:
  Medium: {values: [oil, ink]}

values:
  Size:
    fields: {width: float32, height: float64}
  Label:
    fields:
      lent: bool
      floor: int8
      room: uint16
      year: int32
      visits: uint64
      title: string
      photo: bytes
      bought: time
      tour: duration
      serial: uuid
      price: decimal
      medium: Medium
      size: Size
      note: optional<string>
      owners: list<string>

messages:
  Acquire:
    fields: {code: Code, artist: string, label: Label}
  Sell:
    fields: {code: Code}
  Count:
  Inventory:
    fields: {codes: list<Code>, acquired: int64}
  Lapse:
    doc: A timer.
    fields: {code: Code}
  Inspect:
    doc: A timer that repeats.
    fields: {code: Code}

entities:
  Museum:
    fields:
      acquired: int64
      works: map<Work>
      wings: ordered_map<Wing>
      log: list<string>
      arrivals: queue<Code>
      artists: set<string>
      prices: map<Code, decimal>
      years: ordered_map<int32, Code>
      tours: list<Visit>
      waiting: queue<Visit>
  Work:
    key: code
    fields:
      code: Code
      artist: {type: string, index: true}
      number: {type: int64, index: unique}
      label: Label
      frame: Frame
  Frame:
    fields: {size: Size}
  Wing:
    key: floor
    fields: {floor: int8, codes: set<Code>}
  Visit:
    fields: {code: Code}

state: Museum

channels:
  desk:
    messages: [Acquire, Sell, Count]
    replies: {Acquire: Inventory, Count: Inventory}
  news:
    messages: [Inventory]
