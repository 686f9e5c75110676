model: tally
doc: An app in which every result shows a message that was lost, repeated or out of order.

messages:
  Add:
    key: account
    fields: {account: string, remind: bool, note: string}
  Raise:
    doc: It adds to the bonus of every account that there is.
    fields: {name: string}
  Total:
    key: account
    fields: {account: string, count: uint64, bonus: uint64, raises: uint64, notes: uint64, recent: uint64}
  Reminder:
    key: account
    fields: {account: string, count: uint64}
  Bump:
    key: teller
    fields: {teller: int32}
  Bumps:
    fields: {count: uint64}
  Gift:
    doc: It adds to the count of another account than its key's, which is a mistake.
    key: giver
    fields: {giver: string, taker: string}
  Rehome:
    doc: It sends the total of each misplaced account, and deletes the account.
  Wire:
    doc: It goes by a message to the taker's shard and an effect there, and its caller waits for that.
    key: giver
    fields: {giver: int32, taker: int32, number: uint64}
  Carry:
    key: taker
    fields: {giver: int32, taker: int32, number: uint64, count: uint64, ticket: string}
  Wired:
    fields: {receipt: string, count: uint64}
  Landed:
    fields: {number: uint64}
  Survey: {}
  Census:
    fields: {accounts: uint64, raises: uint64, started: uint64}

entities:
  Tally:
    fields:
      accounts: {type: map<Account>, sharding: partitioned}
      tellers: {type: "map<int32, uint64>", sharding: partitioned}
      given: {type: "map<int32, list<uint64>>", sharding: partitioned, doc: How many wires each has sent to each.}
      taken: {type: "map<int32, list<uint64>>", sharding: partitioned}
      flagged: {type: set<string>, sharding: partitioned}
      raises: {type: list<string>, sharding: shared}
      started: {type: uint64, sharding: shared}
      handled: {type: uint64, sharding: local}
  Account:
    key: name
    fields:
      name: string
      count: {type: uint64, index: true}
      bonus: uint64
      recent: queue<uint64>
      notes: ordered_map<Note>
  Note:
    key: number
    fields: {number: uint64, lines: list<string>}

state: Tally

channels:
  adds: {messages: [Add, Raise], broadcast: true}
  calls: {messages: [Bump, Survey, Gift], replies: {Bump: Bumps, Survey: Census}}
  wires: {messages: [Wire], replies: {Wire: Wired}}
  totals: {messages: [Total, Reminder, Landed]}
  echoes: {messages: [Total]}
