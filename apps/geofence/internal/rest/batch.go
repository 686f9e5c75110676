package rest

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
)

// importCalls leaves some of the connection's 256 calls to other requests.
const importCalls = 192

// imported is the answer to an import.
type imported struct {
	api.Import
	Replaced []string  `json:"replaced,omitempty"` // only in a preview
	Box      []float64 `json:"bbox,omitempty"`     // as in GeoJSON
}

// batch is the definitions of one import.
type batch[M any] struct {
	define      func(context.Context, *M) (*fleet.Outcome, error)
	definitions []M
	result      imported
	extent      extent

	// prepare completes and checks a definition, and reports whether it replaces one. It is called for all before any is sent.
	prepare func(ctx context.Context, i int) (exists bool, err error)
}

func newBatch[M any](define func(context.Context, *M) (*fleet.Outcome, error), size int, report files.Report) *batch[M] {
	result := api.Import{Imported: make([]string, size), Understood: report.Understood, Notes: append([]string{}, report.Notes...)}
	return &batch[M]{define: define, definitions: make([]M, size), result: imported{Import: result}}
}

func (b *batch[M]) run(ctx context.Context, w http.ResponseWriter, s *service, preview bool) error {
	if err := s.reachMaster(ctx); err != nil {
		return err
	}
	_, existing, err := b.each(ctx, b.prepare)
	if err != nil {
		return err
	}
	if preview {
		b.result.Replaced = existing
		b.result.Notes = append(b.result.Notes, fmt.Sprintf("%d would be added, and %d replaced", len(b.definitions)-len(existing), len(existing)))
	} else if err := b.send(ctx, s); err != nil {
		return err
	}
	b.result.Box = b.extent.box()
	web.WriteJSON(w, http.StatusOK, b.result)
	return nil
}

// send goes on even if the client has gone.
func (b *batch[M]) send(ctx context.Context, s *service) error {
	ctx = context.WithoutCancel(ctx)
	saved, replaced, err := b.each(ctx, func(ctx context.Context, i int) (bool, error) {
		outcome, err := ask(ctx, b.define, &b.definitions[i])
		return err == nil && outcome.Existed, err
	})
	if err != nil {
		answer := answerFor(inDoubt(err))
		answer.Message = fmt.Sprintf("%v; at least %d of the %d were imported, and it is safe to import the file again", err, saved, len(b.definitions))
		return answer
	}
	if len(replaced) > 0 {
		b.result.Notes = append(b.result.Notes, fmt.Sprintf("%d had been defined before", len(replaced)))
	}
	return s.publish(ctx)
}

// each makes a call for every definition, many at once, until one fails. It counts the calls
// that succeed, and returns the ids of the definitions for which a call reports true.
func (b *batch[M]) each(ctx context.Context, call func(context.Context, int) (bool, error)) (done int64, existing []string, _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var taken, succeeded atomic.Int64
	found := make([]bool, len(b.definitions))
	var workers sync.WaitGroup
	for range min(importCalls, len(b.definitions)) {
		workers.Go(func() {
			for i := int(taken.Add(1) - 1); i < len(b.definitions) && ctx.Err() == nil; i = int(taken.Add(1) - 1) {
				exists, err := call(ctx, i)
				if err != nil {
					stop(err)
					return
				}
				succeeded.Add(1)
				found[i] = exists
			}
		})
	}
	workers.Wait()
	for i, exists := range found {
		if exists {
			existing = append(existing, b.result.Imported[i])
		}
	}
	return succeeded.Load(), existing, context.Cause(ctx)
}
