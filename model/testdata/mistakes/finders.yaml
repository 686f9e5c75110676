model: bank
messages:
  Transfer:
    fields: {from: uint32, memo: string}
entities:
  Books:
    fields:
      balances: {type: "map<uint32, int64>", found_by: [Transfer.from, Transfer, Transfre.from, Transfer.form, Transfer.memo]}
      total: {type: int64, found_by: [Transfer.from]}
      branches: map<Branch>
  Branch:
    key: name
    fields:
      name: string
      tellers: {type: set<uint32>, found_by: [Transfer.from]}
state: Books
