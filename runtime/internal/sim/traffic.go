package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	tandem "github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

// clients are those that a [System] keeps for one app.
type clients struct {
	idle        map[callerKind][]*shardCaller
	callers     int
	senders     []*shardSender
	subscribers []*shardClient
	piped       []string                       // the channels that other apps read
	received    map[string][]transport.Message // by channel, since they were last taken
}

// callerKind is the channel that a caller is for, and its name if it stands for an app.
type callerKind struct{ channel, name string }

// request is a channel on which an app calls another.
type request struct {
	channel string
	call    effect.Call
}

// Call is one of a test's.
type Call struct {
	Channel string
	Key     string // an idempotency key, or empty
	OnShard *int   // nil if the message's key decides
	Message transport.Message
}

// Call has the app handle a message, and waits for its outcome through any faults. That of a broadcast is its first failure, or else a reply.
func (a *App) Call(call Call) (transport.Message, error) {
	text := a.describe(call.Message)
	a.Logf("%s is called with %s", a.Name, text)
	reply, err := a.call(call, callerKind{call.Channel, a.senderOn(call.Channel)})
	if err != nil {
		a.Logf("%s fails: %v", text, err)
	} else {
		a.Logf("%s gives %s", text, a.describe(reply))
	}
	a.answered++
	return reply, err
}

// senderOn returns the name that a channel requires of its callers, if any.
func (a *App) senderOn(channel string) string {
	if declared := a.Model().Channel(channel); declared != nil && declared.From != "" {
		return frame.AppPrefix + declared.From
	}
	return ""
}

func (a *App) call(call Call, kind callerKind) (reply transport.Message, err error) {
	a.startOnce()
	if kind.name != "" && call.Key == "" { // callers of one name could not tell their calls apart
		call.Key = fmt.Sprint(frame.RetryKeyPrefix, a.random.Uint64())
	}
	caller := a.takeCaller(kind)
	waiter := a.running
	answered := false
	caller.call(shardCall{message: call.Message, key: call.Key, onShard: call.OnShard, check: func(outcome frame.Reply, isLost bool) {
		if isLost {
			return
		}
		reply = transport.Message{Type: outcome.Type, Payload: slices.Clone(outcome.Payload)}
		err = cmp.Or(err, tandem.ErrorOf(&outcome))
	}, done: func() {
		answered = true
		a.idle[kind] = append(a.idle[kind], caller)
		if waiter != nil {
			waiter.resume.within(0)
		}
	}})
	a.wait("an answer to "+a.describe(call.Message), func() bool { return answered })
	return reply, err
}

func (a *App) takeCaller(kind callerKind) *shardCaller {
	if idle := a.idle[kind]; len(idle) > 0 {
		a.idle[kind] = idle[:len(idle)-1]
		return idle[len(idle)-1]
	}
	a.callers++
	return a.newCaller(cmp.Or(kind.name, fmt.Sprint(a.Name, "-caller", a.callers)), kind.channel)
}

// Send streams a message to the app, after all that have been sent on the channel. It does not wait.
func (a *App) Send(channel string, m transport.Message) {
	a.startOnce()
	a.Logf("%s is sent %s", a.Name, a.describe(m))
	i := slices.IndexFunc(a.senders, func(sender *shardSender) bool { return sender.hello.Channel == channel })
	if i < 0 {
		i = len(a.senders)
		a.senders = append(a.senders, a.newSender(a.Name+"-sender-of-"+channel, channel))
	}
	a.senders[i].send(m.Type, m.Payload)
}

// TakeReceived returns the messages that the app has sent on a channel since they were last taken.
func (a *App) TakeReceived(channel string) []transport.Message {
	defer delete(a.received, channel)
	return a.received[channel]
}

// Link has the app's requests on a channel answered by another.
func (a *App) Link(channel string, callee *App) {
	a.requests = append(a.requests, request{channel, func(_ context.Context, key string, messageType uint32, payload []byte) (transport.Message, error) {
		call := Call{Channel: channel, Key: key, Message: transport.Message{Type: messageType, Payload: payload}}
		return callee.call(call, callerKind{channel, frame.AppPrefix + a.Name})
	}})
}

// Pipe has another app subscribe to one of this one's channels.
func (a *App) Pipe(channel string, to *App) {
	a.piped = append(a.piped, channel)
	for _, m := range to.machines() {
		m.config.Upstreams = append(m.config.Upstreams, session.Upstream{Channel: channel, Addresses: a.addresses[0]})
	}
}

func (a *App) readChannels() {
	a.idle = map[callerKind][]*shardCaller{}
	a.received = map[string][]transport.Message{}
	names := []string{transport.DeadLetters}
	for _, c := range a.Model().Channels {
		if a.Model().DirectionOf(c) != model.In && !c.Retired && !slices.Contains(a.piped, c.Name) {
			names = append(names, c.Name)
		}
	}
	for _, name := range names {
		a.subscribe(name, func(_ shard.Place, m transport.Message) {
			m.Payload = slices.Clone(m.Payload)
			a.received[name] = append(a.received[name], m)
			if name != transport.DeadLetters {
				a.Logf("%s sends %s", a.Name, a.describe(m))
			}
		})
	}
}

// recordAttempts makes an effect leave a line in the history.
func (a *App) recordAttempts(e *txn.Effect) {
	run := e.Run
	e.Run = func(ctx context.Context, attempt txn.Attempt, payload []byte) ([]byte, error) {
		answer, err := run(ctx, attempt, payload)
		outcome := "gives " + a.describe(transport.Message{Type: e.AnswerType, Payload: answer})
		if err != nil {
			outcome = "fails: " + err.Error()
		}
		a.Logf("attempt %d of effect %s, %s, %s", attempt.Attempt, attempt.ID, a.describe(transport.Message{Type: e.Type, Payload: payload}), outcome)
		return answer, err
	}
}

func (a *App) describe(m transport.Message) string {
	latest := a.versions[len(a.versions)-1]
	declared := latest.schema.MessageWithID(m.Type)
	if declared == nil {
		return "nothing"
	}
	text, err := latest.codec.AppendJSON(nil, jsonform.Message(declared.Name), m.Payload)
	if err != nil {
		return fmt.Sprintf("%s (%v)", declared.Name, err)
	}
	return fmt.Sprintf("%s%.300s", declared.Name, text)
}

// describeWork says what the app has yet to do, or nothing.
func (a *App) describeWork() string {
	if slices.ContainsFunc(a.senders, func(sender *shardSender) bool { return sender.acked < uint64(len(sender.messages)) }) {
		return "has messages to ack"
	}
	for _, c := range a.pairs {
		if !c.paired() {
			return "has a pair that is not in sync"
		}
		status := c.primary().status()
		if status.Effects > 0 {
			return fmt.Sprint("has effects that have not ended: ", status.Effects)
		}
		for _, m := range status.Migrations {
			if m.Failed > 0 {
				a.failf("%s cannot migrate a row: %s", a.Name, m.Failure)
			}
			return "is migrating"
		}
		for _, name := range slices.Sorted(maps.Keys(status.OutboxMessages)) {
			if status.OutboxMessages[name] > 0 {
				return "has messages waiting on " + name
			}
		}
	}
	return ""
}

// checkEnd fails the run for what no test would want, and might not look for.
func (a *App) checkEnd() {
	for _, m := range a.received[transport.DeadLetters] {
		var letter transport.DeadLetter
		if err := letter.Decode(m.Payload); err != nil {
			letter.Cause = err.Error()
		}
		a.failf("%s has a dead letter that the test has not taken, %s: %s", a.Name, a.describe(letter.Message), letter.Cause)
	}
	for _, m := range a.machines() {
		for _, line := range m.logged {
			if strings.Contains(line, "panic") || strings.Contains(line, "state differs") {
				a.failf("%s has logged: %s", m.label(), line)
			}
		}
	}
}
