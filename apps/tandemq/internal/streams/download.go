package streams

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const (
	outputBytes = 16 << 10
	// A format that can do so shows a waiting reader this often that the server is alive.
	idleEvery = time.Second
	// A reader may be busy with what it has had for this long.
	readerTimeout = 5 * time.Minute
)

var errGap = errors.New("messages were dropped before they were read")

var outputs = sync.Pool{New: func() any { return new(output) }}

type output struct{ bytes []byte }

// download is one response's messages. While it waits for more, it holds no buffer.
type download struct {
	to     http.ResponseWriter
	format *format
	queue  *queue.Queue
	reader *queue.Reader
	by     string

	left       uint64 // of the limit
	end        uint64 // the sequence at which it stops
	unreadable error
}

func (d *download) run(ctx context.Context) error {
	frontend.Extend(d.to, readerTimeout)
	err := writePieces(d.to, d.format.preamble)
	for err == nil {
		if err = d.catchUp(ctx); err != nil || d.isDone() {
			break
		}
		err = d.await(ctx)
	}
	return err
}

func (d *download) isDone() bool { return d.left == 0 || d.reader.Position() >= d.end }

// catchUp sends what there is now.
func (d *download) catchUp(ctx context.Context) error {
	out, _ := outputs.Get().(*output)
	defer outputs.Put(out)
	defer d.reader.Release()
	for {
		var more bool
		var err error
		out.bytes, more, err = d.fill(out.bytes[:0])
		if err = cmp.Or(writePieces(d.to, out.bytes), err, ctx.Err()); err != nil || !more {
			return err
		}
	}
}

// fill appends outputBytes, or a run more.
func (d *download) fill(b []byte) (_ []byte, more bool, err error) {
	for len(b) < outputBytes {
		if d.isDone() {
			return b, false, nil
		}
		due := d.reader.Position()
		run, err := d.reader.Next()
		atEnd := errors.Is(err, io.EOF)
		switch {
		case atEnd:
			run.First = d.reader.Position()
		case errors.Is(err, queue.ErrNoQueue):
			return b, false, err
		case err != nil:
			d.unreadable = err
			return b, false, err
		}
		if run.First > due && d.format.appendGap == nil {
			return b, false, errGap
		} else if run.First > due {
			b = d.format.appendGap(b, due, run.First-1)
		}
		if run = run.Until(min(d.end, run.First+d.left)); atEnd || run.Count == 0 {
			return b, false, nil
		} else if b, d.unreadable = d.format.appendRun(b, run); d.unreadable != nil {
			return b, false, d.unreadable
		}
		d.left -= uint64(run.Count)
		d.queue.NoteDownload(run.First, run.Count, run.Time(), d.by)
	}
	return b, true, nil
}

func (d *download) await(ctx context.Context) error {
	frontend.Extend(d.to, readerTimeout)
	if err := http.NewResponseController(d.to).Flush(); err != nil {
		return err
	} else if d.format.idle == nil {
		return d.reader.Wait(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, idleEvery)
	defer cancel()
	if err := d.reader.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return writePieces(d.to, d.format.idle)
}

// writePieces goes on for as long as the client keeps reading.
func writePieces(w http.ResponseWriter, b []byte) error {
	for piece := range slices.Chunk(b, frontend.PieceBytes) {
		frontend.Extend(w, readerTimeout)
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
