model: ledger
doc: The simulator's workload. Each entry depends on every order before it.

enums:
  Action:
    values: {deposit: 1, note: 2, close: 3, survey: 4, poison: 5, remind: 6}

messages:
  Order:
    id: 1
    fields:
      sender: {id: 1, type: int32}
      number: {id: 2, type: uint64}
      action: {id: 3, type: Action}
      account: {id: 4, type: int32}
      amount: {id: 5, type: int64}
      padding: {id: 6, type: string}
  Entry:
    id: 2
    fields:
      sender: {id: 1, type: int32}
      number: {id: 2, type: uint64}
      count: {id: 3, type: uint64, doc: How many entries the app has made.}
      result: {id: 4, type: int64}
      at: {id: 5, type: time}
  Reminder:
    id: 3
    fields:
      sender: {id: 1, type: int32}
      number: {id: 2, type: uint64}
      due: {id: 3, type: time}
  Bump: {id: 4}
  Peek: {id: 5}
  Bumps:
    id: 6
    fields:
      count: {id: 1, type: uint64}

entities:
  Ledger:
    id: 1
    fields:
      count: {id: 1, type: uint64}
      accounts: {id: 2, type: map<Account>}
      bumps: {id: 3, type: uint64}
  Account:
    id: 2
    key: id
    fields:
      id: {id: 1, type: int32}
      balance: {id: 2, type: int64, index: true}
      notes: {id: 3, type: ordered_map<Note>}
      deposits: {id: 4, type: queue<int64>, doc: The last three.}
  Note:
    id: 3
    key: amount
    fields:
      amount: {id: 1, type: int64}
      text: {id: 2, type: string}

state: Ledger

channels:
  orders: {id: 1, messages: [Order]}
  entries: {id: 2, messages: [Entry]}
  forwarded: {id: 3, messages: [Entry]}
  reminders: {id: 4, messages: [Reminder]}
  calls: {id: 5, messages: [Bump, Peek], replies: {Bump: Bumps, Peek: Bumps}}
