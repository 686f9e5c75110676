model: tandemq

enums:
  Standing:
    doc: Standing is what a held message waits for.
    values: {waiting: 0, delayed: 1, leased: 2}

values:
  Settings:
    doc: Settings are what may be chosen for a queue.
    fields:
      keep_age: {id: 1, type: duration, doc: KeepAge is how long a message is kept; zero is for ever.}
      keep_bytes: {id: 2, type: int64, doc: KeepBytes is the most disk that the queue takes; zero is no limit.}
      keep_consumed: {id: 3, type: bool, doc: KeepConsumed keeps for readers what consumers have deleted.}
      ordered: {id: 4, type: bool, doc: Ordered gives a group's messages to one consumer at a time. It cannot be changed.}
      delay: {id: 5, type: duration, doc: Delay is for a message that is sent with none of its own.}
      dead_letters: {id: 6, type: string, doc: DeadLetters is the queue for a message that has had MaxReceives.}
      max_receives: {id: 7, type: uint32}
      labels: {id: 8, type: list<Label>, doc: Labels are for the front ends to give meaning to.}
  Label:
    fields:
      name: {id: 1, type: string}
      value: {id: 2, type: string}
  Place:
    doc: Place is where a run is stored.
    fields:
      segment: {id: 1, type: uint64}
      offset: {id: 2, type: int64}
      size: {id: 3, type: int32}
  Gap:
    doc: Gap is the messages from First up to Next, which were lost to damage between two offsets of a segment.
    fields:
      segment: {id: 1, type: uint64}
      offset: {id: 2, type: int64}
      end: {id: 3, type: int64}
      first: {id: 4, type: uint64}
      next: {id: 5, type: uint64}
      skipped: {id: 6, type: time, doc: Skipped is when an operator gave them up.}
  Deadline:
    fields:
      due: {id: 1, type: int64}
      sequence: {id: 2, type: uint64}
  Original:
    doc: Original is the first message that was sent with some key.
    fields:
      sequence: {id: 1, type: uint64}
      sent: {id: 2, type: int64}

messages:
  Envelope:
    doc: Envelope is what is stored with a body. Each field may be left out.
    fields:
      content_type: {id: 1, type: string}
      flags: {id: 2, type: uint32, doc: Flags are memcache's.}
      expires: {id: 3, type: time}
      group: {id: 4, type: string}
      dedupe_id: {id: 5, type: string}
      attributes: {id: 6, type: bytes, doc: Attributes are as the SQS front end encodes them.}
      id: {id: 7, type: uuid, doc: "ID, FirstSent, DiedIn and Receives are set when a message is moved to another queue."}
      first_sent: {id: 8, type: time}
      died_in: {id: 9, type: string}
      receives: {id: 10, type: uint32}
  Tidy:
    doc: Tidy is a queue's timer for dropping what it need not keep.
    fields:
      queue: {id: 1, type: string}

# Times that are int64 are in Unix nanoseconds.
entities:
  Server:
    id: 1
    fields:
      queues: {id: 1, type: ordered_map<Queue>}
      last_stream: {id: 2, type: uint64}
      ports: {id: 3, type: map<Port>}
  Port:
    doc: Port is where the primary serves a protocol.
    id: 2
    key: protocol
    fields:
      protocol: {id: 1, type: string}
      address: {id: 2, type: string}
      owner: {id: 3, type: uuid, doc: Owner is new for each process.}
  Queue:
    doc: >-
      Queue is a stream of messages, and its consumers' progress. A message before the cursor is either held or
      deleted. One from the cursor on costs no memory, unless it was sent with a delay.
    id: 3
    key: name
    fields:
      name: {id: 1, type: string}
      stream: {id: 2, type: uint64, doc: Stream names its segments. It is never used again.}
      setup: {id: 3, type: Setup}
      segments: {id: 4, type: ordered_map<Segment>}
      bytes: {id: 5, type: int64}
      next: {id: 6, type: uint64, doc: Next is the sequence that the next message will have.}
      cursor: {id: 7, type: uint64}
      aside: {id: 8, type: uint64, doc: Aside counts the messages from the cursor on that were held from the start.}
      held: {id: 9, type: ordered_map<Held>}
      ready: {id: 10, type: "ordered_map<uint64, bool>", doc: Ready is the held messages that a consumer may have now.}
      deadlines: {id: 11, type: "ordered_map<Deadline, bool>"}
      leased: {id: 12, type: uint32}
      delayed: {id: 13, type: uint32}
      groups: {id: 14, type: map<Group>}
      originals: {id: 15, type: "map<uuid, Original>"}
      original_order: {id: 16, type: queue<uuid>}
      producers: {id: 17, type: map<Producer>}
      tidy_at: {id: 18, type: int64}
      dropped: {id: 19, type: int64, doc: Dropped is when the newest message that is no longer kept was stored.}
      gaps: {id: 20, type: "ordered_map<uint64, Gap>", doc: Gaps are keyed by their first sequences.}
      skipped: {id: 21, type: uint64, doc: Skipped counts the messages of every gap that there has been.}
  Setup:
    id: 4
    fields:
      settings: {id: 1, type: Settings}
      identity: {id: 2, type: uuid}
      created: {id: 3, type: time}
      changed: {id: 4, type: time}
  Segment:
    id: 5
    key: first
    fields:
      first: {id: 1, type: uint64}
      next: {id: 2, type: uint64}
      began: {id: 3, type: int64, index: true}
      ended: {id: 4, type: int64}
      size: {id: 5, type: int64, doc: Size is where its last run ends.}
      index_size: {id: 6, type: int32, doc: IndexSize is zero until it is closed.}
      marks: {id: 7, type: bytes, doc: Marks is its index until then.}
      marked: {id: 8, type: int64, doc: Marked is the offset of the last mark.}
      aside: {id: 9, type: uint64}
  Held:
    id: 6
    key: sequence
    fields:
      sequence: {id: 1, type: uint64}
      place: {id: 2, type: Place}
      standing: {id: 3, type: Standing}
      due: {id: 4, type: int64}
      sent: {id: 5, type: int64}
      expires: {id: 6, type: int64}
      receives: {id: 7, type: uint32}
      first_received: {id: 8, type: int64}
      group: {id: 9, type: string}
  Group:
    doc: Group is the held messages of one group, in an ordered queue.
    id: 7
    key: name
    fields:
      name: {id: 1, type: string}
      members: {id: 2, type: "ordered_map<uint64, bool>"}
      leased: {id: 3, type: uint32, retired: true}
  Producer:
    id: 8
    key: name
    fields:
      name: {id: 1, type: string}
      sequence: {id: 2, type: uint64}
      bookmark: {id: 3, type: string}
      used: {id: 4, type: int64, index: true}

state: Server
