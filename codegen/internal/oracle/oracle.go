// Package oracle tests generated code against plain Go. It makes random models,
// and then, by reflection, does the same random things to both.
package oracle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

const (
	seedsPerModel = 2
	stepsPerSeed  = 80
)

// Subject is an app generated from a Model.
type Subject struct {
	Schema string
	// New returns handlers that answer the message of Send by calling run with the state's root.
	New  func(run func(root reflect.Value) error) app.Handlers
	Send func(*apptest.App) error
}

// Check compares the two after every transaction. A failover reads the state
// from a backup that a snapshot and deltas have built, and an error undoes.
func Check(t *testing.T, subject Subject) {
	schema, err := model.Decode(subject.Schema)
	testkit.Must(t, err)
	largest := 0
	for seed := range uint64(seedsPerModel) {
		var run func(reflect.Value) error
		a := apptest.New(t, func() app.Handlers { return subject.New(func(root reflect.Value) error { return run(root) }) })
		d := &driver{Rand: rand.New(rand.NewPCG(seed, 2)), schema: schema}
		plain := newEntity()
		for step := range stepsPerSeed {
			draft, undo := plain.clone(), d.IntN(5) == 0
			run = func(root reflect.Value) error { return d.transact(root, draft, undo) }
			err, repeats := fmt.Sprint(subject.Send(a)), draft.hasRepeat(schema, schema.Entity(schema.Root))
			switch {
			case undo && err == "Run: undo", !undo && repeats && strings.Contains(err, "must be unique"):
			case !undo && !repeats && err == "<nil>":
				plain = draft
			default:
				t.Fatalf("seed %d, step %d: %s", seed, step, err)
			}
			if d.IntN(8) == 0 {
				a.Failover()
			}
			run = func(root reflect.Value) error { //nolint:unparam // a difference panics
				largest = max(largest, d.compareEntity(root, plain, schema.Entity(schema.Root)))
				return nil
			}
			if err := subject.Send(a); err != nil {
				t.Fatalf("seed %d, after step %d: %v", seed, step, err)
			}
		}
	}
	if largest < 30 {
		t.Errorf("the state never had more than %d items", largest)
	}
}

// driver panics at a difference, which the engine turns into a dead letter.
type driver struct {
	*rand.Rand
	schema *model.Schema
}

func (d *driver) transact(root reflect.Value, plain *entity, undo bool) error {
	declared := d.schema.Entity(d.schema.Root)
	for range d.IntN(12) {
		d.changeEntity(root, plain, declared)
	}
	d.compareEntity(root, plain, declared)
	if undo {
		return errors.New("undo")
	}
	return nil
}

func call(receiver reflect.Value, method string, args ...reflect.Value) []reflect.Value {
	return receiver.MethodByName(method).Call(args)
}

func (d *driver) argument(receiver reflect.Value, method string, i int) reflect.Value {
	return randomValue(d.Rand, receiver.MethodByName(method).Type().In(i))
}

func goName(f model.Field) string { return strings.ToUpper(f.Name) }

func show(v reflect.Value) string { return fmt.Sprint(v.Interface()) }

func expect[T comparable](what string, got, want T) {
	if got != want {
		panic(fmt.Sprintf("%s is %v, and should be %v", what, got, want))
	}
}
