package replay

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Folder is a node's folder, open for reading. It belongs to one goroutine, with its readers.
type Folder struct {
	*journal.View
	Dir  string
	Node replica.Folder

	// Unstable lets readers go on to records that may yet be undone.
	Unstable bool
	// Interrupted, if it is set, is asked before each record whether to give up.
	Interrupted func() error
}

// Open opens a folder. On a real disk, files is journal.ReadOnly.
func Open(files vfs.FS, dir string) (*Folder, error) {
	self, err := datadir.ReadFolder(files, dir)
	if _, unopened := errors.AsType[*fs.PathError](err); unopened && !errors.Is(err, fs.ErrPermission) {
		return nil, explainNoFolder(files, dir, err)
	} else if err != nil {
		return nil, err
	}
	view, err := journal.Look(files, datadir.Journal(dir))
	if err != nil {
		return nil, err
	}
	return &Folder{View: view, Dir: dir, Node: self}, nil
}

// First returns the earliest record after which the state can be had.
func (f *Folder) First() uint64 { return f.Snapshots[0].Seq }

// End returns the last record that readers reach.
func (f *Folder) End() uint64 {
	if f.Unstable {
		return f.Last
	}
	return f.Stable
}

// Settle gives a running node a moment to say that the records which it has now
// are stable. So whatever it had acked, and written, before the call can be read after it.
func (f *Folder) Settle(ctx context.Context) error {
	const timeout, pause = time.Second, 10 * time.Millisecond
	for goal, waited := f.Last, time.Duration(0); f.End() < goal && waited < timeout; waited += pause {
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		} else if err := f.Refresh(); err != nil {
			return err
		}
	}
	return nil
}

// Head is what a snapshot says of itself, before its rows.
type Head struct {
	Position journal.Position
	Time     time.Time     // zero for the snapshot of a new cluster
	Schema   *model.Schema // likewise nil
}

var errEnough = errors.New("the rest is not needed")

// ReadHead reads the start of a snapshot.
func ReadHead(snapshot journal.File) (head Head, err error) {
	head.Position, err = snapshot.ReadSnapshot(func(ops []byte) (err error) {
		r := wire.NewReader(ops)
		for r.More() && err == nil {
			switch op.Read(r) {
			case op.Model:
				head.Schema, err = model.Decode(r.Text())
			case op.Time:
				head.Time, err = time.Unix(0, r.Int(64)).UTC(), errEnough
			default:
				err = errors.New("the snapshot does not start with its model and time")
			}
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return head, nil
	}
	return head, err
}

// ModelOf returns the model that a record names, as a primary's first does, or nil.
func ModelOf(record journal.Record) (*model.Schema, error) {
	r := wire.NewReader(record.Ops)
	if !r.More() || op.Read(r) != op.Model {
		return nil, nil
	}
	return model.Decode(r.Text())
}
