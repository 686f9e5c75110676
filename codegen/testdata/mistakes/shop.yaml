model: shop
messages:
  Order: {id: 1}
entities:
  Shop: {id: 1}
state: Shop
