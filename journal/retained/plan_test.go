package retained_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal/retained"
)

// sumsOf returns those of a file that should have a size. A nil file is missing.
func sumsOf(t *testing.T, file []byte, size, block int64) retained.Sums {
	t.Helper()
	store := open(newDisk())
	if file != nil {
		write(t, store, model{one: file})
	}
	encoded, err := store.AppendPiece(nil, retained.Piece{ID: one, Size: size, Block: block})
	must(t, err)
	return retained.Sums(nil).With(encoded)
}

func copiesOf(t *testing.T, sound, mine, theirs []byte, block int64) retained.Copies {
	t.Helper()
	size := int64(len(sound))
	return retained.Copies{Want: retained.Content{}.With(sound), Block: block, Mine: sumsOf(t, mine, size, block), Theirs: sumsOf(t, theirs, size, block)}
}

func TestTwoCopiesThatAreDamagedInDifferentPlacesMendEachOther(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		block := 1 + random.IntN(40)
		sound := make([]byte, 1+random.IntN(24*block))
		for i := range sound {
			sound[i] = byte(random.Uint32())
		}
		files := [2][]byte{slices.Clone(sound), slices.Clone(sound)}
		for offset := 0; offset < len(sound); offset += 2 * block {
			if harmed := random.IntN(4); harmed < len(files) {
				files[harmed][offset] ^= 1 << random.IntN(8)
			}
		}
		c := copiesOf(t, sound, files[0], files[1], int64(block))
		goal := c.Repair()
		if goal == nil || !goal.Match(sound, 0, c.Block) || !goal.Give(c.Want, c.Block) {
			t.Fatalf("seed %d: the goal is %v", seed, goal)
		}
		if c.Mine.Give(c.Want, c.Block) != bytes.Equal(files[0], sound) {
			t.Fatalf("seed %d: the sums misjudge the file", seed)
		}
	}
}

func TestADamagedCopyAndOneThatEndsInAnotherHistoryMendEachOther(t *testing.T) {
	sound := bytes.Repeat([]byte("ab"), 40)
	damaged := slices.Clone(sound)
	damaged[19] ^= 1
	diverged := slices.Concat(sound[:20], bytes.Repeat([]byte("Xb"), 25))
	for _, c := range []retained.Copies{copiesOf(t, sound, damaged, diverged, 1), copiesOf(t, sound, diverged, damaged, 1)} {
		if goal := c.Repair(); goal == nil || !goal.Match(sound, 0, 1) {
			t.Errorf("the goal is %v", goal)
		}
	}
}

func TestWithNoSoundMixNothingOfValueIsOverwritten(t *testing.T) {
	const sound = "aabbccdde"
	for _, c := range []struct {
		name, mine, theirs string
		distrust           bool
		want               string
	}{
		{"the same damage", "aXbbccdde", "aXbbccdde", false, "aXbbccdde"},
		{"this copy is short", "aabb", "aabbcXdde", false, "aabbcXdde"},
		{"this copy has a hole", "\x00\x00bbccdd\x00", "aXbbcXdde", false, "aXbbccdde"},
		{"the peer's is worse", "aXbbccdde", "aYbYcc", false, "aXbbccdde"},
		{"this copy is of another history", "aabbZZZZZ", "aabbcXdd\x00", true, "aabbcXddZ"},
	} {
		copies := copiesOf(t, []byte(sound), []byte(c.mine), []byte(c.theirs), 2)
		if copies.Repair() != nil || !copies.Salvage(c.distrust).Match([]byte(c.want), 0, 2) {
			t.Errorf("%s: it does not settle for %q", c.name, c.want)
		}
	}
}

func TestTheListOfUnsoundSegmentsIsDurable(t *testing.T) {
	disk := newDisk()
	store := open(disk)
	segments := model{one: []byte("mended")}
	write(t, store, segments)
	for _, want := range []retained.Unsound{{two: retained.Damaged, three: retained.Uncopied}, {}} {
		must(t, store.WriteUnsound(want))
		got, err := open(disk.Synced()).ReadUnsound()
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("got %v, want %v; error %v", got, want, err)
		}
	}
	synced := disk.Synced()
	segments.check(t, synced, open(synced))
}

func FuzzReadUnsound(f *testing.F) {
	disk := newDisk()
	if err := open(disk).WriteUnsound(retained.Unsound{one: retained.Uncopied}); err != nil {
		f.Fatal(err)
	}
	const name = "home/unsound"
	f.Add(disk.Content(name))
	f.Add([]byte("not a list"))
	f.Fuzz(func(t *testing.T, content []byte) {
		disk := disk.Clone()
		must(t, vfs.WriteFile(disk, name, content))
		list, err := open(disk).ReadUnsound()
		if (list == nil) != errors.Is(err, retained.ErrUnsoundDamaged) {
			t.Errorf("got %v, and the error %v", list, err)
		}
	})
}
