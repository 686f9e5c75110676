model: wallet
imports: [screening.yaml]

messages:
  # What clients send. Amounts are in cents.
  Deposit:
    key: account
    fields:
      account: {type: string, required: true, max: 64}
      amount: {type: int64, min: 1, max: 100000000}
  Transfer:
    key: from
    fields:
      from: string
      to: string
      amount: {type: int64, min: 1}
  PlaceHold:
    key: account
    fields:
      account: string
      hold: {type: string, required: true, max: 64}
      amount: {type: int64, min: 1}
      lasts: {type: optional<duration>, default: 15m, min: 1s, max: 720h}
  ReleaseHold:
    key: account
    fields: {account: string, hold: string}
  Payout:
    key: account
    fields:
      account: string
      amount: {type: int64, min: 1}
      iban: {type: string, required: true, max: 34}
  GetBalance:
    key: account
    fields: {account: string}

  # Replies.
  Balance:
    fields: {available: int64, held: int64, leaving: int64}
  Paid:
    fields: {reference: string}

  # The app's own. They are on no channel, so no client can send them.
  Credit:
    key: to
    fields: {from: string, to: string, amount: int64, ticket: string}
  Refund:
    key: from
    fields: {from: string, to: string, amount: int64, ticket: string}
  Expire:
    key: account
    fields: {account: string, hold: string}
  PayBank:
    fields: {account: string, amount: int64, iban: string, ticket: string}

errors:
  UnknownAccount: {status: 404, fields: {account: string}}
  InsufficientFunds: {status: 402, fields: {available: int64}}
  HoldExists: {status: 409}
  BankRefused: {status: 422, fields: {reason: string}}

values:
  Screening:
    fields: {iban: string, ticket: string}

entities:
  Ledger:
    fields:
      accounts: {type: map<Account>, sharding: partitioned}
  Account:
    key: name
    fields:
      name: string
      available: int64
      held: int64
      leaving: {type: int64, doc: What payouts have taken and the bank has yet to confirm.}
      holds: map<string, int64>
      screenings: {type: "map<string, Screening>", doc: The payouts that await the risk app.}

state: Ledger

channels:
  deposits:
    direction: in
    messages: [Deposit]
    replies: {Deposit: Balance}
  requests:
    direction: in
    messages: [Transfer, PlaceHold, ReleaseHold, Payout, GetBalance]
    replies: {PlaceHold: Balance, ReleaseHold: Balance, Payout: Paid, GetBalance: Balance}
