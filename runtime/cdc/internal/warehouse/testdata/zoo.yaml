model: zoo
strings:
  Tag: {max: 20}
enums:
  Side: {values: {buy: 1, sell: 2}}
values:
  Box:
    fields: {xmin: float64, label: optional<string>}
  Cell:
    fields: {row: Side, at: time}
  Parcel:
    fields: {box: optional<Box>, tags: list<string>}
entities:
  Zoo:
    fields:
      orders: map<Order>
      archive: ordered_map<Order>
      groups: list<Group>
      cells: map<Cell, decimal>
      words: set<string>
      odd: SqliteMaster
  Order:
    key: select
    fields:
      select: Tag
      flag: bool
      small: int8
      huge: uint64
      ratio: float32
      text: string
      blob: bytes
      at: time
      wait: duration
      uuid: uuid
      price: decimal
      side: Side
      maybe: optional<int32>
      parcel: Parcel
  Group:
    fields:
      name: string
      groups: queue<Group>
  SqliteMaster:
    fields:
      xmin: int32
      userName: int32
      user_name: int32
      username: int32
      a_name_that_is_far_too_long_for_postgresql_which_cuts_them_at_sixty_three_bytes_1: int32
      a_name_that_is_far_too_long_for_postgresql_which_cuts_them_at_sixty_three_bytes_2: int32
state: Zoo
