# What a publisher needs. "tandem gen" makes a Go client of it.
model: bars

strings:
  Symbol: {max: 32}

messages:
  Bar:
    id: 1
    key: symbol
    doc: A Bar is one period's prices. Those of a symbol must be sent oldest first.
    fields:
      symbol: {id: 1, type: Symbol}
      time: {id: 2, type: time}
      daily: {id: 3, type: bool, doc: "Daily says that the time is just a date, at midnight UTC."}
      close: {id: 4, type: decimal}
      adjusted_close: {id: 5, type: optional<decimal>}
      split: {id: 6, type: optional<decimal>, doc: Split is how many shares each one became before this bar.}
      open: {id: 7, type: optional<decimal>}
      high: {id: 8, type: optional<decimal>}
      low: {id: 9, type: optional<decimal>}
      volume: {id: 10, type: optional<decimal>}
      replayed: {id: 11, type: bool, doc: "Replayed keeps the adjusted close from subscribers, since it tells of later splits."}

channels:
  bars: {messages: [Bar]}
