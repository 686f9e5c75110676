model: market
imports: [bars.yaml]

strings:
  Name: {max: 32}

enums:
  Label:
    values: {first: 0, rise: 1, drop: 2, flat: 3}

values:
  Bounds:
    doc: Bounds pass the bars that are within all of those that are set.
    fields:
      from: optional<time>
      through: optional<time>
      min_move: {type: decimal, doc: "MinMove is in percent, up or down."}
  Filter:
    fields:
      symbols: {type: list<Symbol>, doc: No symbols means all.}
      bounds: Bounds
  Counts:
    fields:
      first: {id: 1, type: uint64}
      rise: {id: 2, type: uint64}
      drop: {id: 3, type: uint64}
      flat: {id: 4, type: uint64}
  NamedFilter:
    fields: {name: Name, filter: Filter}
  Grouping:
    fields:
      name: Name
      members: list<Symbol>
      patience: {type: duration, doc: Patience is how long a trend waits for a member's bar.}

messages:
  Quote:
    id: 2
    key: symbol
    doc: A Quote is a labelled bar, and says who is to get it.
    fields:
      symbol: {id: 1, type: Symbol}
      time: {id: 2, type: time}
      daily: {id: 3, type: bool}
      close: {id: 4, type: decimal}
      adjusted_close: {id: 5, type: optional<decimal>}
      open: {id: 7, type: optional<decimal>}
      high: {id: 8, type: optional<decimal>}
      low: {id: 9, type: optional<decimal>}
      volume: {id: 10, type: optional<decimal>}
      label: {id: 11, type: Label}
      change_percent: {id: 12, type: optional<decimal>}
      listed: {id: 13, type: bool, doc: Listed says that it passed the filter of the common topics.}
      groups: {id: 14, type: list<Name>}
      subscribers: {id: 15, type: list<Name>}
  Trend:
    id: 3
    key: group
    doc: A Trend is how a group's members moved in one period.
    fields:
      group: Name
      time: time
      daily: bool
      members: uint32
      counts: Counts
      label: Label
      change_percent: {type: optional<decimal>, doc: ChangePercent is the mean of the members' own.}
  Move:
    id: 4
    key: group
    doc: A Move takes a member's label from its own shard to its group's.
    fields:
      group: {id: 1, type: Name}
      time: {id: 2, type: time}
      daily: {id: 3, type: bool}
      label: {id: 4, type: Label}
      change_percent: {id: 5, type: optional<decimal>}
  TrendsDue:
    key: group
    fields: {group: Name}

  SetFilter:
    fields: {filter: Filter}
  SetSubscriber:
    fields: {subscriber: NamedFilter}
  DeleteSubscriber:
    fields: {name: Name}
  SetGroup:
    fields: {group: Grouping}
  DeleteGroup:
    fields: {name: Name}
  CloseTrends:
    doc: CloseTrends says that no more bars will come for the periods that are open.
  GetSettings: {}
  Settings:
    fields:
      filter: Filter
      subscribers: list<NamedFilter>
      groups: list<Grouping>
  GetTotals: {}
  Totals:
    doc: Totals are one shard's.
    fields:
      symbols: uint64
      counts: Counts
      quotes: {type: uint64, doc: Quotes is how many bars passed some filter.}
      stale: {type: uint64, doc: Stale is how many bars were no newer than their symbol's last.}
      trends: uint64
      open_trends: uint64
      late_moves: {type: uint64, doc: LateMoves is how many bars came after their group's trend had gone.}

entities:
  Market:
    fields:
      stocks: {type: map<Stock>, sharding: partitioned}
      boards: {type: map<Board>, sharding: partitioned}
      filter: {type: Rule, sharding: shared}
      subscribers: {type: ordered_map<Subscriber>, sharding: shared}
      groups: {type: ordered_map<Group>, sharding: shared}
  Stock:
    id: 1
    key: symbol
    fields:
      symbol: {id: 1, type: Symbol}
      known_at: {id: 2, type: time}
      close: {id: 3, type: decimal}
      adjusted_close: {id: 4, type: optional<decimal>}
      rises: {id: 5, type: uint64}
      drops: {id: 6, type: uint64}
      flats: {id: 7, type: uint64}
      quotes: {id: 8, type: uint64}
      stale: {id: 9, type: uint64}
  Rule:
    fields: {symbols: set<Symbol>, bounds: Bounds}
  Subscriber:
    key: name
    fields: {name: Name, rule: Rule}
  Group:
    key: name
    fields: {name: Name, members: set<Symbol>, patience: duration}
  Board:
    doc: A Board gathers a group's moves.
    key: group
    fields:
      group: Name
      periods: ordered_map<Period>
      complete_through: {type: optional<time>, doc: The periods up to CompleteThrough take no more moves.}
      trends: uint64
      late_moves: uint64
  Period:
    key: known_at
    fields:
      known_at: time
      daily: bool
      deadline: time
      counts: Counts
      changes: uint32
      change_sum: decimal

state: Market

channels:
  results: {messages: [Quote, Trend]}
  moves: {messages: [Move]}
  orders:
    messages: [SetFilter, SetSubscriber, DeleteSubscriber, SetGroup, DeleteGroup, CloseTrends]
    broadcast: true
  queries:
    messages: [GetSettings, GetTotals]
    replies: {GetSettings: Settings, GetTotals: Totals}
