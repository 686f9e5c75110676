package backup

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

// Restore restores a backup into dir, which must be empty or missing. The folder gets a new cluster id.
// The name is used only to refer to the backup in errors.
//
// The restored state is the state at the end of the backup, unless at gives an earlier record's
// sequence number or an earlier time. For a system's backup, at must be empty, and Restore makes a
// folder inside dir for each part.
//
// Restore marks the folder as unfinished before it reads the backup, and no node starts on a marked
// folder. It removes the mark once everything is verified. If verification fails, the folder is left as
// it was. If ctx ends or the process is killed, the folder stays marked until it is restored again.
func Restore(ctx context.Context, backup io.Reader, name, dir, at string) (Summary, error) {
	moment, err := replay.ParseMoment(at, time.Now())
	if err != nil {
		return Summary{}, err
	}
	t, err := claim(dir)
	if err != nil {
		return Summary{}, err
	}
	summary, err := read(ctx, backup, name, t, moment)
	if err != nil {
		t.abandon(ctx.Err() != nil)
		return Summary{}, err
	}
	return summary, t.finish()
}

// Verify makes every check that Restore does, and writes nothing.
func Verify(ctx context.Context, backup io.Reader, name string) (Summary, error) {
	return read(ctx, backup, name, nil, replay.Moment{})
}

// read verifies a backup of either kind, and restores it unless the target is nil.
func read(ctx context.Context, backup io.Reader, name string, t *target, until replay.Moment) (summary Summary, err error) {
	s, err := openSource(backup, name)
	switch {
	case err != nil:
	case !isManifest(s.block):
		u := unpacker{source: s, until: until}
		if t != nil {
			u.dir = t.dir
		}
		summary, err = u.restore(ctx, restored.Note{Cluster: newID()})
	case !until.IsZero():
		err = fmt.Errorf("%s is the backup of a whole system, whose parts agree only at its cut; leave out --at", name)
	default:
		summary.System, err = readSystem(ctx, s, t)
	}
	if err != nil {
		return Summary{}, err
	}
	return summary, s.finish()
}

// restore unpacks a node's backup as the first folder of the note's cluster.
func (u *unpacker) restore(ctx context.Context, note restored.Note) (Summary, error) {
	summary, err := u.unpack(ctx)
	if err != nil || u.dir == "" {
		return summary, err
	}
	err = restored.WriteNote(vfs.OS{}, u.dir, note)
	if err != nil {
		return summary, err
	}
	folder := replica.Restored(newID(), note.Cluster, max(u.epoch, u.state.Position.Epoch), time.Now())
	return summary, datadir.WriteFolder(vfs.OS{}, u.dir, folder)
}

func readSystem(ctx context.Context, s *source, t *target) (*System, error) {
	system, err := parseManifest(s.block)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	successors := map[string]string{}
	for _, part := range system.Parts {
		successors[part.Cluster] = newID()
	}
	for i := range system.Parts {
		part := &system.Parts[i]
		err = readPart(ctx, s, t, part, restored.Note{Cluster: successors[part.Cluster], Successors: successors})
		if err != nil {
			return nil, err
		}
	}
	if t == nil {
		return system, nil
	}
	text, err := json.MarshalIndent(system, "", "  ")
	if err != nil {
		return nil, err
	}
	return system, vfs.WriteFile(vfs.OS{}, filepath.Join(t.dir, restored.SystemFile), append(text, '\n'))
}

func readPart(ctx context.Context, s *source, t *target, part *Part, note restored.Note) error {
	u := unpacker{source: s}
	if t != nil {
		u.dir = filepath.Join(t.dir, part.Name)
		err := t.mark(part.Name)
		if err != nil {
			return err
		}
	}
	err := s.advance(ctx)
	if err != nil {
		return err
	}
	promised := part.position()
	part.Summary, err = u.restore(ctx, note)
	if err == nil && part.position() != promised {
		return s.damage(fmt.Errorf("%s ends at record %v, and the cut was at %v", part.Name, part.position(), promised))
	}
	part.Dir = u.dir
	return err
}

func (s Summary) position() journal.Position { return journal.Position{Epoch: s.Epoch, Seq: s.Record} }

func newID() string { return strings.ToLower(rand.Text()[:16]) }
