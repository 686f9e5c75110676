package backup

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// output is a backup that is being written.
type output struct {
	out      *bufio.Writer
	checksum *xxhash.Digest // of all so far
}

func newOutput(w io.Writer) output { return output{bufio.NewWriterSize(w, 256<<10), xxhash.New()} }

func (o output) Write(b []byte) (int, error) {
	_, _ = o.checksum.Write(b) // it never fails
	return o.out.Write(b)
}

// end finishes a node's backup.
func (o output) end(summary Summary) error {
	_, err := o.Write(encodeEnd(summary, o.checksum.Sum64()))
	return cmp.Or(err, o.out.Flush())
}

// packer writes the backup of a folder.
type packer struct {
	output
	folder *replay.Folder
}

var errRetained = errors.New("the app has retained segments, which a backup file cannot hold; copy their folder instead")

// pack takes the later snapshots too, so that a restored node starts from the
// one that its original would, and needs to read no older model than that did.
func pack(w io.Writer, folder *replay.Folder, snapshots []journal.File) (Summary, error) {
	p := packer{newOutput(w), folder}
	var state *replay.State
	_, err := p.Write(encodeHeader(folder.Node.Epoch))
	for i := 0; i < len(snapshots) && err == nil; i++ {
		last := folder.End()
		if i+1 < len(snapshots) {
			last = snapshots[i+1].Seq
		}
		state, err = p.copyFrom(snapshots[i], last)
		if err == nil && len(state.Segments) > 0 {
			err = errRetained
		}
	}
	if err != nil {
		return Summary{}, err
	}
	summary := summarise(state, snapshots[0].Seq)
	summary.LeftOut = folder.Last - folder.End()
	return summary, cmp.Or(folder.Interrupted(), p.end(summary))
}

// Write fails once the backup has been interrupted.
func (p packer) Write(b []byte) (int, error) {
	n, err := p.output.Write(b)
	return n, cmp.Or(err, p.folder.Interrupted())
}

// copyFrom copies a snapshot and the records up to last, and returns the state that they give.
func (p packer) copyFrom(snapshot journal.File, last uint64) (*replay.State, error) {
	r, err := p.folder.Read(snapshot.Seq)
	if err != nil {
		return nil, err
	}
	err = cut.SendSnapshot(p, snapshot)
	for err == nil && r.State.Position.Seq < last {
		_, err = r.Next(nil)
		if err == nil {
			_, err = p.Write(r.Stored())
		}
	}
	return r.State, err
}
