package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// callees are the other apps that --call names.
type callees []*effect.Callee

// addCallees makes the node's bindings call the apps that --call names.
func (o *options) addCallees(config *host.Config, schema *model.Schema) (callees, error) {
	bind := config.Bind
	// As for --subscribe, any node that the authority trusts for that host will do.
	all, err := parseCallees(o.call, schema, client.Options{Logger: config.Log, Credentials: config.Security.Calling(secure.KindNode, "")})
	if err != nil {
		return nil, fmt.Errorf("--call: %w", err)
	}
	config.Bind = func() glue.Binding { return all.addTo(bind(), schema) }
	binding := config.Bind()
	return all, binding.Check()
}

func parseCallees(flags []string, schema *model.Schema, options client.Options) (all callees, err error) {
	for _, text := range flags {
		name, addresses, found := strings.Cut(text, "=")
		channel := schema.Channel(name)
		switch {
		case !found:
			return nil, fmt.Errorf("%q is not CHANNEL=ADDR,ADDR", text)
		case channel == nil:
			return nil, fmt.Errorf("model %s has no channel %q", schema.Name, name)
		case channel.From != schema.Name:
			return nil, fmt.Errorf(`channel %s is not this app's to call on; in the model that both apps import, give it "from: %s"`, name, schema.Name)
		}
		if _, err := parseLayout(addresses); err != nil {
			return nil, err
		}
		all = append(all, effect.NewCallee(schema, channel, addresses, options))
	}
	return all, nil
}

// addTo gives a binding an effect for each of its answers that a callee gives. Any answer that is left without one is a mistake.
func (all callees) addTo(binding glue.Binding, schema *model.Schema) glue.Binding {
	for _, callee := range all {
		binding.Effects = slices.Concat(binding.Effects, effect.Requests(&binding, schema, callee.Channel, callee.Call))
	}
	for _, answer := range binding.Answers {
		if binding.Err == nil && binding.EffectFor(answer.Type) == nil {
			binding.Err = fmt.Errorf("%s awaits an answer that nothing gives; add a //tandem:effect for its message, or name the app that answers with --call", answer.Method)
		}
	}
	return binding
}

func (all callees) close() {
	for _, callee := range all {
		callee.Close()
	}
}
