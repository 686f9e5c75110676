model: echo

messages:
  Ping:
    key: key
    fields:
      key: uint32
      number: uint64
      due: int64
      padding: bytes
      answer_bytes: uint32
  Pong:
    key: key
    fields:
      key: uint32
      number: uint64
      due: int64
      handled: uint64
      padding: bytes

entities:
  Tally:
    fields:
      handled: uint64

state: Tally

channels:
  pings: {messages: [Ping]}
  pongs: {messages: [Pong]}
