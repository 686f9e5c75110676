package delivery

import (
	"slices"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/apps/quotes/internal/topics"
	"github.com/tandem-platform/tandem/transport"
)

// With every copy, and with one more result, a round fits in a batch of tandemq's.
const maxRoundBytes = 1 << 20

// round is the results that are published together.
type round struct {
	toAll, toLabel, toSymbol bool

	cluster string
	through transport.Position // that of its last result; zero while it has none
	bodies  []byte
	byTopic map[string][]message
	bytes   int // of every copy
	names   map[market.Symbol]string
}

// message is one result's JSON.
type message struct {
	body     []byte
	position transport.Position
}

func newRound(kinds []string) *round {
	return &round{
		toAll: slices.Contains(kinds, topics.All), toLabel: slices.Contains(kinds, "label"), toSymbol: slices.Contains(kinds, "symbol"),
		byTopic: map[string][]message{}, names: map[market.Symbol]string{},
	}
}

func (r *round) add(m market.ResultsMessage, at transport.Position) {
	start := len(r.bodies)
	r.through = at
	switch m := m.(type) {
	case *market.Trend:
		r.bodies = m.AppendJSON(r.bodies)
		r.put(topics.Trend+m.Group.String(), message{r.bodies[start:], at})
	case *market.Quote:
		r.bodies = m.AppendJSON(r.bodies)
		r.addQuote(m, message{r.bodies[start:], at})
	}
}

func (r *round) addQuote(q *market.Quote, p message) {
	for _, name := range q.Subscribers {
		r.put(topics.Subscriber+name.String(), p)
	}
	if !q.Listed {
		return
	}
	for _, name := range q.Groups {
		r.put(topics.Group+name.String(), p)
	}
	if r.toAll {
		r.put(topics.All, p)
	}
	if r.toLabel {
		r.put(q.Label.String(), p)
	}
	if r.toSymbol {
		if r.names[q.Symbol] == "" {
			r.names[q.Symbol] = topics.OfSymbol(q.Symbol)
		}
		r.put(r.names[q.Symbol], p)
	}
}

func (r *round) put(topic string, p message) {
	r.byTopic[topic], r.bytes = append(r.byTopic[topic], p), r.bytes+len(p.body)
}

func (r *round) isFull() bool { return max(r.bytes, len(r.bodies)) >= maxRoundBytes }

func (r *round) reset() {
	r.through, r.bodies, r.bytes = transport.Position{}, r.bodies[:0], 0
	clear(r.byTopic)
}
