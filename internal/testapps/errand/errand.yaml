model: errand
doc: An app that defers replies, starts effects, refuses calls and sends messages to itself, in every way that can go wrong.

strings:
  Code: {max: 8}
enums:
  Trouble: {values: [none, hangs, panics, fails, refuses]}
values:
  Line:
    fields:
      code: {type: Code, default: misc, min: 2}
      price: {type: decimal, min: "0.01", max: 99.5}

messages:
  Wait:
    key: name
    fields: {name: string, within: {type: optional<duration>, default: 1h}}
  Wake:
    key: name
    fields: {name: string, refuse: bool, wrongly: bool}
  WakeAll: {}
  Run:
    fields: {trouble: {type: Trouble, default: none}}
  Job:
    fields: {trouble: Trouble, ticket: string}
  Jam:
    doc: While the app is jammed, the answers of jobs fail.
    fields: {jammed: bool}
  Who: {}
  Boom: {}
  Misuse:
    fields: {how: string}
  Form:
    fields:
      name: {type: string, required: true, max: 5}
      copies: {type: optional<uint8>, default: 010, min: 1, max: 20}
      ratio: {type: float64, min: 0, max: 1}
      urgent: {type: optional<bool>, default: true}
      lines: {type: list<Line>, max: 2}
      spare: optional<Line>
  Mint:
    key: name
    fields: {name: string}
  Text:
    fields: {text: string}

errors:
  Sorry: {status: 402, fields: {name: string, error: int32}}
  Never: {}

entities:
  Desk:
    fields:
      tickets: {type: "map<string, string>", sharding: partitioned}
      jammed: {type: bool, sharding: local}
state: Desk

channels:
  asks:
    direction: in
    messages: [Wait, Wake, WakeAll, Run, Jam, Who, Boom, Misuse, Form]
    replies: {Wait: Text, Run: Text, Who: Text, Form: Form}
  peeks: {direction: in, messages: [Who], replies: {Who: Text}}
  minted: {direction: out, messages: [Mint]}
  bosses: {from: boss, messages: [Mint, Who], replies: {Who: Text}}
