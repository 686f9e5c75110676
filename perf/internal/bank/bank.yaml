model: bank

strings:
  AccountID: {max: 23}

messages:
  Transfer:
    id: 1
    doc: It is refused if it would overdraw.
    fields:
      id: {id: 1, type: uint64}
      from: {id: 2, type: AccountID}
      to: {id: 3, type: AccountID}
      amount: {id: 4, type: int64}
  Deposit:
    id: 2
    doc: It opens the account if need be, and has no outcome.
    fields:
      account: {id: 1, type: AccountID}
      amount: {id: 2, type: int64}
  Outcome:
    id: 3
    fields:
      id: {id: 1, type: uint64}
      done: {id: 2, type: bool}
      from_balance: {id: 3, type: int64}
      to_balance: {id: 4, type: int64}
  Count:
    id: 4
  Totals:
    id: 5
    fields:
      accounts: {id: 1, type: int64}
      money: {id: 2, type: int64}

entities:
  Bank:
    id: 1
    fields:
      accounts: {id: 1, type: map<Account>, found_by: [Deposit.account, Transfer.from, Transfer.to]}
  Account:
    id: 2
    key: id
    fields:
      id: {id: 1, type: AccountID}
      balance: {id: 2, type: int64}
      changes: {id: 3, type: uint64}
      changed_at: {id: 4, type: time}

state: Bank

channels:
  orders: {id: 1, messages: [Transfer, Deposit, Count]}
  outcomes: {id: 2, messages: [Outcome]}
  reports: {id: 3, messages: [Totals]}
