package track_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track/tracktest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/state"
)

func randomPoint(random *rand.Rand, at int64) track.Point {
	sometimes := func() bool { return random.IntN(4) == 0 }
	p := track.Point{At: at, Lat: random.Int64N(3) - 1, Lon: random.Int64N(2) * 3.6e9, Late: sometimes(), Undated: sometimes(), Unrouted: sometimes()}
	if sometimes() {
		p.Speed = state.Some(random.Uint32N(3))
	}
	if sometimes() {
		p.Accuracy = random.Uint32()
		p.Route = random.Uint64()
	}
	return p
}

// whole reads a period in pages of a size.
func whole(t *testing.T, stored track.Stored, since, until int64, size int) (points []track.Point) {
	t.Helper()
	for since < until {
		page, next, err := stored.Page(since, until, size)
		testkit.Must(t, err)
		points = append(points, page...)
		since = next
	}
	return points
}

func TestAnyPeriodComesBackInOrderWithoutRepeats(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		var stored tracktest.Track
		var all []track.Point
		for chunk := range random.Int64N(70) {
			var points []track.Point
			for range 1 + random.IntN(8) {
				lateness := random.Int64N(1 + random.Int64N(2)*40)
				points = append(points, randomPoint(random, 500*(chunk-lateness)))
			}
			testkit.Must(t, stored.Append(track.Encode(points)))
			all = append(all, points...)
		}
		for range 10 {
			since := random.Int64N(60_000) - 25_000
			until := since + random.Int64N(40_000)
			want := slices.DeleteFunc(track.Merge(all), func(p track.Point) bool { return p.At < since || p.At >= until })
			if got := whole(t, stored.Stored(), since, until, 1+random.IntN(20)); !slices.Equal(got, want) {
				t.Fatalf("seed %d, from %d to %d:\n got %v\nwant %v", seed, since, until, got, want)
			}
		}
	}
}

// steady has one point in each chunk, a second apart.
func steady(t *testing.T, chunks int64) *tracktest.Track {
	stored := new(tracktest.Track)
	for i := range chunks {
		testkit.Must(t, stored.Append(track.Encode([]track.Point{{At: 1000 * i, Lat: i}})))
	}
	return stored
}

func TestALongTrackHasFewRootsAndIsSearchedInFewReads(t *testing.T) {
	const chunks = 50_000
	stored, levels := steady(t, chunks), bits.Len(chunks)
	if roots := len(stored.Stored().Index.Roots); roots > levels+1 {
		t.Errorf("it has %d roots", roots)
	}
	for since := int64(0); since < 1000*chunks-10_000; since += 777_000 {
		stored.Reads = 0
		if got := whole(t, stored.Stored(), since, since+10_000, 100); len(got) != 10 || stored.Reads > 10+2*levels {
			t.Fatalf("from %d, %d points took %d reads", since, len(got), stored.Reads)
		}
	}
}

func TestExpiryLosesOnlyWhatHasExpired(t *testing.T) {
	const chunks = 100
	stored := steady(t, chunks)
	for expired := range chunks {
		got := whole(t, stored.Stored(), 0, math.MaxInt64, 1000)
		if len(got) != chunks-expired || got[0].Lat != int64(expired) {
			t.Fatalf("without %d chunks, it has %v", expired, got)
		}
		stored.Segments[expired] = nil
	}
}

func TestDamageIsRepairedOrReported(t *testing.T) {
	stored := steady(t, 3)
	root := stored.Segments[2]
	for bit := range 8 * len(root) {
		flip := func(fleet.Subtree) error {
			root[bit/8] ^= 1 << (bit % 8)
			return nil
		}
		testkit.Must(t, flip(fleet.Subtree{}))
		reader := stored.Stored()
		if _, _, err := reader.Page(0, 9000, 10); !errors.Is(err, track.ErrDamaged) {
			t.Fatalf("with bit %d flipped, got error %v", bit, err)
		}
		reader.Repair = flip
		if got := whole(t, reader, 0, 9000, 10); len(got) != 3 {
			t.Fatalf("after a repair, got %v", got)
		}
	}
}

func TestVersion1OfAChunk(t *testing.T) {
	stored := steady(t, 2)
	points := []track.Point{{At: 1_700_000_000_000, Lat: 302_672_000, Lon: -977_431_000, Speed: state.Some[uint32](5000), Accuracy: 1200, Route: 7}, {At: 1, Late: true}}
	testkit.Must(t, stored.Append(track.Encode(points)))
	const want = "410000090000010009e807000f80c49fd50c80a2d3a002afa793a4078827b0090718fd9fabfef962ffa1d3a002b0a793a40700f24273dc"
	if got := hex.EncodeToString(stored.Segments[2]); got != want {
		t.Errorf("the format has changed, and needs a new version:\n got %s\nwant %s", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	f.Add(track.Encode([]track.Point{randomPoint(random, 5000), randomPoint(random, -3), randomPoint(random, 1<<50)}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		points, err := track.Decode(nil, encoded)
		if err != nil {
			return
		}
		again, err := track.Decode(nil, track.Encode(points))
		if err != nil || !slices.Equal(again, points) {
			t.Errorf("%v became %v, with error %v", points, again, err)
		}
	})
}

func FuzzChunk(f *testing.F) {
	f.Add([]byte{0x41, 1, 0, 9, 0, 0, 1, 0, 9, 0, 0, 1, 2, 2, 2})
	f.Fuzz(func(t *testing.T, content []byte) {
		chunk := binary.LittleEndian.AppendUint32(content, crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli)))
		stored := steady(t, 1).Stored()
		stored.Read = func(fleet.Subtree) (read []byte, _ error) {
			read, chunk = chunk, nil
			return read, nil
		}
		points, _, _ := stored.Page(0, math.MaxInt64, 100)
		if !slices.Equal(points, track.Merge(points)) {
			t.Errorf("these are out of order: %v", points)
		}
	})
}
