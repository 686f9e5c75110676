model: hazard

enums:
  Harm: {values: {exit: 1, overflow: 2, exhaust: 3, hang: 4, sleep: 5, bad_error: 6, chain: 7}}

messages:
  Count:
    doc: It adds one to the count, after doing any harm.
    fields: {harm: Harm}
  Schedule:
    doc: It sets a timer for a Count.
    fields: {harm: Harm, after: duration, repeats: bool}
  Publish:
    doc: It adds one to the count, and sends so many bytes on a channel.
    fields: {bytes: int32, latest: bool}
  Peek:
  Total:
    fields: {count: int64, padding: bytes}

entities:
  Tally:
    fields: {count: int64}

state: Tally

channels:
  work:
    messages: [Count, Schedule, Publish, Peek]
    replies: {Count: Total, Peek: Total}
  all: {messages: [Total]}
  latest: {messages: [Total], keep: 100}
