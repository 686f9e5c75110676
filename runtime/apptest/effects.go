package apptest

import (
	"context"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/transport"
)

// Stub runs a function in place of the effect of the messages of type M, or of the app that they are
// requests to. Without one, the app's own //tandem:effect method runs. For an effect that has no
// answer, use [StubWithoutAnswer].
func Stub[M, A any, PM glue.Pointer[M], PA glue.Pointer[A]](a *App, stub func(e app.Effect, m *M) (*A, error)) {
	a.t.Helper()
	var made glue.Binding
	glue.AddEffect[M, A, PM, PA](&made, "the stub", glue.Policy{}, func(_ context.Context, e glue.Attempt, m *M) (*A, error) {
		return stub(app.Effect(e), m)
	})
	standIn := made.Effects[0]
	if answer := a.pairs[0].primary.Binding().AnswerFor(standIn.Type); answer == nil || answer.AnswerType != standIn.AnswerType {
		a.must(fmt.Errorf("the app has no //tandem:answer method that takes a %T and a %T", new(M), new(A)))
	}
	a.standIn(func(b *glue.Binding) {
		if own := b.EffectFor(standIn.Type); own != nil {
			own.Run = standIn.Run
		} else {
			b.Effects = append(b.Effects, standIn)
		}
	})
}

// StubWithoutAnswer is [Stub] for an effect that returns only an error.
func StubWithoutAnswer[M any, PM glue.Pointer[M]](a *App, stub func(e app.Effect, m *M) error) {
	a.t.Helper()
	Stub[M, glue.NoAnswer, PM](a, func(e app.Effect, m *M) (*glue.NoAnswer, error) { return new(glue.NoAnswer), stub(e, m) })
}

// Link sends one app's requests on a channel to another app, as --call would. If that defers its reply,
// the request is made again as the first app's clock is advanced.
func Link[M any](from, to *App, channel Channel[M]) {
	from.t.Helper()
	schema := from.pairs[0].primary.Model()
	declared := schema.Channel(channel.Name().Name)
	if declared == nil || declared.From != schema.Name {
		from.must(fmt.Errorf(`channel %s lacks "from: %s"`, channel.Name().Name, schema.Name))
	}
	call := func(_ context.Context, key string, messageType uint32, payload []byte) (transport.Message, error) {
		to.As(schema.Name).prepare(delivery{channel: declared.Name, call: true, key: key, message: transport.Message{Type: messageType, Payload: payload}})
		got := to.deliver()
		return got.reply, got.failure
	}
	from.standIn(func(b *glue.Binding) {
		b.Effects = slices.Concat(b.Effects, effect.Requests(b, schema, declared, call))
	})
}

func (c *cluster) standIn(change func(*glue.Binding)) {
	c.stand = append(c.stand, change)
	for _, p := range c.pairs {
		p.startEffects()
	}
	c.runUntil(c.now)
}

// startEffects gives the primary a new scheduler. No attempt is under way between a test's steps, so none is lost.
func (p *pair) startEffects() {
	for _, change := range p.stand {
		change(p.primary.Binding())
	}
	p.effects = effect.NewScheduler(p.primary, launcher{p.cluster}, p.log())
}

// launcher implements effect.Launcher, on the test's goroutine.
type launcher struct{ *cluster }

func (l launcher) Launch(a *effect.Attempt, done func(effect.Result)) {
	ctx, cancel := context.WithTimeout(l.t.Context(), a.Effect.Policy.Timeout)
	defer cancel()
	done(a.Run(ctx))
}

func (launcher) CancelAll() {}
