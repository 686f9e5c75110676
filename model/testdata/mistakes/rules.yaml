model: rules
enums:
  Side: {values: {buy: 0, sell: 1}}
messages:
  Order:
    key: shop
    fields:
      shop: {type: string, default: main}
      count: {type: int8, default: 1}
      size: {type: uint8, min: -1}
      price: {type: decimal, min: 2, max: 1}
      side: {type: Side, default: sell}
      other: {type: optional<Side>, default: hold}
      agreed: {type: bool, required: true}
      note: {type: string, required: true, default: none}
      tag: {type: string, default: long, max: 3}
      at: {type: time, min: 2030}
errors:
  Fine: {status: 200}
  Sold: {fields: {left: {type: int64, min: 0}}}
entities:
  Shop: {fields: {open: {type: string, required: true}}}
state: Shop
channels:
  orders: {direction: up, messages: [Order, Sold]}
  copies: {direction: in, keep: 5, messages: [Order]}
  shared: {direction: out, from: shop, messages: [Order]}
  taken: {id: 2147483647, messages: [Order]}
