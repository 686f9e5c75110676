model: till

strings:
  Currency: {max: 3}

enums:
  Method: {values: {cash: 1, card: 2}}

values:
  Line:
    fields:
      price: decimal
      count: optional<uint16>

messages:
  Deposit:
    fields:
      amount: int64
  Withdraw:
    fields:
      amount: int64
  Peek:
  Correct:
    doc: It mends the balance after a count.
    fields:
      by: int64
  Balance:
    fields:
      amount: int64
  Flood:
    fields:
      count: int32
      bytes: int32
  Receipt:
    fields:
      id: uuid
      at: time
      valid_for: duration
      currency: Currency
      method: Method
      lines: list<Line>
      tip: optional<decimal>
      weight: float32
      paid: bool
      note: string
      image: bytes

entities:
  Till:
    fields:
      balance: int64

state: Till

channels:
  orders:
    messages: [Deposit, Withdraw, Peek, Flood, Receipt]
    replies: {Deposit: Balance, Peek: Balance, Receipt: Receipt}
  balances: {messages: [Balance]}
  receipts: {messages: [Receipt]}
