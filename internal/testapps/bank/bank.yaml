model: bank
doc: Money that passes between the shards of one app, and through a second. No handler looks for repeats.

messages:
  Transfer:
    key: from
    fields: {from: uint32, to: uint32, amount: uint64, cleared: bool}
  Credit:
    key: account
    fields: {account: uint32, amount: uint64}
  Audit: {}
  Totals:
    fields: {debited: uint64, credited: uint64}

entities:
  Books:
    fields:
      balances: {type: "map<uint32, int64>", sharding: partitioned}
      debited: {type: uint64, sharding: local}
      credited: {type: uint64, sharding: local}

state: Books

channels:
  transfers: {messages: [Transfer]}
  credits: {messages: [Credit]}
  wires: {messages: [Credit]}
  settlements: {messages: [Credit]}
  audits: {messages: [Audit], replies: {Audit: Totals}}
