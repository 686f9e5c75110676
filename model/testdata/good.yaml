model: shop
doc: A little of everything.
strings:
  Sku: {max: 15}
enums:
  Side: {values: {buy: 1, sell: 2}}
values:
  Price:
    fields:
      cents: {id: 1, type: int64}
messages:
  Order:
    id: 1
    doc: Größe matters.
    fields:
      sku: {id: 1, type: Sku}
      prices: {id: 2, type: list<Price>}
      side: {id: 3, type: Side}
entities:
  Shop:
    id: 1
    fields:
      items: {id: 1, type: map<Item>}
  Item:
    id: 2
    key: sku
    fields:
      sku: {id: 1, type: Sku}
      price: {id: 2, type: Price}
state: Shop
channels:
  orders: {id: 1, messages: [Order]}
