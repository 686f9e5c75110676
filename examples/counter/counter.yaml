model: counter

messages:
  Add:
    id: 1
    fields:
      name: {id: 1, type: string}
      amount: {id: 2, type: int64}
      request: {id: 3, type: string}
  Total:
    id: 2
    fields:
      name: {id: 1, type: string}
      value: {id: 2, type: int64}
      request: {id: 3, type: string}

entities:
  Board:
    id: 1
    fields:
      counters: {id: 1, type: map<Counter>}
  Counter:
    id: 2
    key: name
    fields:
      name: {id: 1, type: string}
      value: {id: 2, type: int64}

state: Board

channels:
  adds: {id: 1, messages: [Add]}
  totals: {id: 2, messages: [Total]}
