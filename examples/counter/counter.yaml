model: counter

messages:
  Add:
    id: 1
    fields:
      name: {id: 1, type: string}
      amount: {id: 2, type: int64}
  Total:
    id: 2
    fields:
      name: {id: 1, type: string}
      value: {id: 2, type: int64}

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
  adds: {id: 1, messages: [Add], replies: {Add: Total}}
  totals: {id: 2, messages: [Total], keep: 100000}
