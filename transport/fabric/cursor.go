package fabric

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/transport"
)

// Lane describes one lane of a log as it is now. A driver gives it to [Cursor.Seek].
type Lane struct {
	// Identity is what the broker says of the log, such as its id or when it was made. It is
	// only a hint, since brokers change it for logs that are the same, and keep it for logs that are not.
	Identity uint64
	// Epoch is the lowest that positions may have if the lane is read from its start. It is at least 1.
	Epoch uint64
	// Original says that the broker's hint is the one under which the cursor's watermark was stored.
	// It counts only for a watermark that has no proof.
	Original bool

	// First and Last are the sequences of the oldest and newest records. First is at least 1, and
	// is after Last if the lane is empty.
	First, Last uint64
	// Find returns the first record at or after a sequence, with its Position.Seq, Body and UnixMicros.
	// The sequence is zero if there is no such record.
	Find func(ctx context.Context, seq uint64) (Record, error)
}

// Cursor is a Reader's place in one lane of a log. It checks that the lane is the one that has been
// read so far, by the record at the watermark, and gives records their positions.
type Cursor struct {
	name    string
	stored  bookmark
	choices choices

	identity identity
	atStart  bool // no record of this epoch has been read
	after    transport.Position
	anchor   []Record
	unread   bool // the lane was empty, so only its first record can show that it is new
}

// Cursor returns the cursor of a lane. A log's driver calls it from NewReader, before it asks the
// broker about the lane, because it may wait for long while the log grows.
func (r Reading) Cursor(ctx context.Context, lane string) (*Cursor, error) {
	c := &Cursor{name: lane, choices: r.choices}
	var err error
	if r.bookmarks == nil {
		c.stored.watermark, err = r.Resume(ctx, lane)
	} else {
		c.stored, err = r.bookmarks.lane(ctx, lane)
	}
	return c, err
}

// Pin returns the value that is kept with the consumer's watermarks under a name. If there is none yet,
// Pin keeps and returns the result of first. A driver uses it for whatever its lanes' names depend on.
func (r Reading) Pin(ctx context.Context, name string, first func() ([16]byte, error)) ([16]byte, error) {
	if r.bookmarks == nil {
		return first()
	}
	stored, err := r.bookmarks.note(ctx, name)
	if err != nil || stored != (transport.Proof{}) {
		return unpin(stored), err
	}
	value, err := first()
	if err != nil {
		return value, err
	}
	return value, r.bookmarks.setNote(ctx, name, pin(value))
}

// Watermark returns the position of the last record that the consumer has had from the lane.
func (c *Cursor) Watermark() transport.Position { return c.stored.watermark }

// After returns the position after which to read, once Seek has succeeded. A sequence of zero means
// that the oldest record is next.
func (c *Cursor) After() transport.Position { return c.after }

// Anchor returns a filler that Read must return before the lane's records, or nothing. It lets the
// consumer store what Seek has learnt, even if no record follows.
func (c *Cursor) Anchor() []Record { return c.anchor }

// Stamp gives a record its Lane, Identity and epoch. After an error the Reader must end.
func (c *Cursor) Stamp(r *Record) error {
	r.Lane = c.name
	r.Position.Epoch = c.after.Epoch
	if c.atStart {
		if c.unread && !c.isNew(r) {
			return errors.New("the log was empty, and is being filled with old records")
		}
		c.identity.origin = originOf(r)
		c.atStart = false
	}
	r.Identity = c.identity.packed()
	return nil
}

// isNew reports whether the oldest record of another log shows that none of that log has been read.
// A copy may have new times, so a record that the old log began with is not new either.
func (c *Cursor) isNew(oldest *Record) bool {
	proof := c.stored.proof
	isCopy := proof.identity.origin != 0 && proof.identity.origin == originOf(oldest)
	return oldest.UnixMicros > proof.unixMicros && !isCopy
}

// Seek decides where to go on. If that could repeat or skip a record, and the URL makes no choice, the
// error wraps ErrUncertain.
func (c *Cursor) Seek(ctx context.Context, lane Lane) error {
	c.identity = identity{uint32(xxhash.Sum64(binary.BigEndian.AppendUint64(nil, lane.Identity))), c.stored.proof.identity.origin}
	c.anchor = nil
	c.atStart = false
	c.unread = false
	err := c.seek(ctx, lane)
	c.atStart = c.after.Seq == 0
	return err
}

func (c *Cursor) seek(ctx context.Context, lane Lane) error {
	c.after = c.stored.watermark
	if c.after.Seq == 0 {
		c.after.Epoch = c.stored.highest.Epoch
	}
	if c.after.Epoch == 0 {
		c.after.Epoch = lane.Epoch
		return nil
	}
	doubt, err := c.check(ctx, lane)
	if err != nil || doubt == "" {
		return err
	}
	remade, err := c.isRemade(ctx, lane)
	if err != nil {
		return err
	}
	if remade {
		c.after = transport.Position{Epoch: c.nextEpoch(lane)}
		return nil
	}
	return c.obey(ctx, lane, doubt)
}

func (c *Cursor) nextEpoch(lane Lane) uint64 {
	return max(c.after.Epoch+1, c.stored.highest.Epoch+1, lane.Epoch)
}

// keepsIdentity reports whether the broker's hint is as it was when the lane was last read.
func (c *Cursor) keepsIdentity(lane Lane) bool {
	if c.stored.proof.seq == 0 {
		return lane.Original
	}
	return c.identity == c.stored.proof.identity
}

// check returns why the reader cannot simply go on after the watermark, or "" if it can.
func (c *Cursor) check(ctx context.Context, lane Lane) (doubt string, err error) {
	proof := c.stored.proof
	seq := max(proof.seq, c.after.Seq)
	switch {
	case c.stored.highest.Epoch > c.after.Epoch:
		return "a reshard has joined partitions that had read different histories of the log", nil
	case lane.First > seq:
		return "", nil // whichever log this is, all that it holds is unread
	case lane.Last < seq:
		return fmt.Sprintf("it ends before record %d, which has been read", seq), nil
	}
	found, err := lane.Find(ctx, seq)
	if err != nil {
		return "", err
	}
	compared := proof.seq == seq && found.Position.Seq == seq
	switch {
	case compared && digestOf(c.after.Epoch, &found) != proof.digest:
		return fmt.Sprintf("its record %d is not the one that was read", seq), nil
	case !compared && !c.keepsIdentity(lane):
		return fmt.Sprintf("the broker says that it is another log, and record %d cannot be compared with the one that was read", seq), nil
	case proof.seq != seq || proof.identity != c.identity:
		return "", c.setAnchor(ctx, lane)
	}
	return "", nil
}

// isRemade reports whether the lane is another log, none of which has been read: the broker says
// that it is another, and even its oldest record is newer than the last that was read.
func (c *Cursor) isRemade(ctx context.Context, lane Lane) (bool, error) {
	if c.stored.proof.seq == 0 || c.keepsIdentity(lane) {
		return false, nil
	}
	if lane.First > lane.Last {
		c.unread = true
		return true, nil
	}
	oldest, err := lane.Find(ctx, lane.First)
	return c.isNew(&oldest), err
}

// obey starts a new epoch where the operator has chosen.
func (c *Cursor) obey(ctx context.Context, lane Lane, doubt string) (err error) {
	// A choice is for one epoch, so it does nothing the next time. A new identity is news for every lane at once.
	token := tokenOf(c.after.Epoch, lane.Identity)
	if c.keepsIdentity(lane) {
		token = tokenOf(c.after.Epoch, lane.Identity, c.name)
	}
	var seq uint64
	switch c.choices[token] {
	case chooseOldest:
	case chooseNewer:
		seq, err = c.lastOlder(ctx, lane)
	case chooseWatermark:
		seq = min(c.after.Seq, lane.Last)
	case chooseEnd:
		seq = lane.Last
	default:
		return fmt.Errorf("%w whether %s is the log that was read: %s. Add resume=%s:CHOICE to the topic's URL, where CHOICE is "+
			"newer (the records stored after the last that was read), watermark (those after number %d), oldest (all, which may repeat some) or end (only those to come)",
			ErrUncertain, c.name, doubt, token, c.after.Seq)
	}
	if err != nil {
		return err
	}
	c.after = transport.Position{Epoch: c.nextEpoch(lane), Seq: seq}
	return c.setAnchor(ctx, lane)
}

// lastOlder returns the last sequence, up to the watermark's, whose record is no newer than the last that was read.
func (c *Cursor) lastOlder(ctx context.Context, lane Lane) (uint64, error) {
	if c.stored.proof.seq == 0 {
		return 0, fmt.Errorf("%w which records of %s are newer, since its watermark has no time; choose watermark, oldest or end", ErrUncertain, c.name)
	}
	low := lane.First - 1
	high := min(c.after.Seq, lane.Last)
	for low < high {
		middle := high - (high-low)/2
		found, err := lane.Find(ctx, middle)
		if err != nil {
			return 0, err
		}
		if found.Position.Seq != 0 && found.UnixMicros <= c.stored.proof.unixMicros {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low, nil
}

func (c *Cursor) setAnchor(ctx context.Context, lane Lane) error {
	if c.after.Seq == 0 {
		return nil
	}
	anchor := Record{UnixMicros: c.stored.proof.unixMicros}
	if c.after.Seq >= lane.First {
		found, err := lane.Find(ctx, c.after.Seq)
		if err != nil {
			return err
		}
		if found.Position.Seq == c.after.Seq {
			anchor = found
		}
	}
	anchor.Position = c.after
	anchor.Filler = true
	err := c.Stamp(&anchor)
	c.anchor = []Record{anchor}
	return err
}
