package builtin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

const largeReplyBytes = 4 << 20

// memory is a Replies whose keys are a prefix and a number.
type memory struct {
	store   store.Store
	replies *Replies
	keys    int
}

func newMemory() *memory {
	m := new(memory)
	m.replies = &New(&m.store).Replies
	return m
}

// fill adds large replies until one is refused, and returns how many it added.
func (m *memory) fill(prefix string, serial uint64, at time.Duration) (added int) {
	payload := strings.Repeat("x", largeReplyBytes)
	for m.replies.MakeRoom(ClassOf(prefix, serial), int64(at)) {
		m.replies.Put(fmt.Sprint(prefix, m.keys), Reply{At: int64(at), Serial: serial, Payload: payload})
		m.store.Commit()
		m.keys++
		added++
	}
	return added
}

func (m *memory) knows(key string, at time.Duration) bool {
	_, found := m.replies.Get(key, int64(at))
	return found
}

func TestEachClassOfKeyIsKeptForItsLifetimeInItsOwnRoom(t *testing.T) {
	const capacity = MaxReplyBytes / largeReplyBytes
	const user, retry = "calls/", "calls/" + frame.RetryKeyPrefix
	m := newMemory()
	for _, step := range []struct {
		what   string
		prefix string
		serial uint64
		at     time.Duration
		want   int
	}{
		{"users' keys", user, 0, 0, capacity},
		{"keys with serials, beside those", user, 1, 0, capacity},
		{"retry keys, which share that room", retry, 0, 10*time.Minute - 1, 0},
		{"retry keys, after ten minutes", retry, 0, 10 * time.Minute, capacity},
		{"users' keys, within a day", user, 0, 24*time.Hour - 1, 0},
	} {
		added := m.fill(step.prefix, step.serial, step.at)
		if added != step.want || !m.knows(user+"0", step.at) {
			t.Errorf("%s: %d were added, want %d; the first key is known: %t", step.what, added, step.want, m.knows(user+"0", step.at))
		}
	}
	added := m.fill(user, 0, 24*time.Hour)
	if added != capacity || m.knows(user+"0", 24*time.Hour) {
		t.Errorf("after a day, %d were added", added)
	}
}

func TestTheRoomInUseFollowsReplacementAndUndo(t *testing.T) {
	m := newMemory()
	m.replies.Put("calls/a", Reply{Serial: 1, Payload: "long reply"})
	m.replies.Put("calls/a", Reply{Serial: 2, Payload: "short"})
	m.store.Commit()
	m.replies.Put("calls/a", Reply{Serial: 3})
	m.replies.Put("calls/b", Reply{Serial: 1})
	m.store.RollBack()
	got := m.replies.retryBytes.Total()
	want := sizeOf("calls/a", Reply{Payload: "short"})
	if got != want {
		t.Errorf("%d bytes are counted, want %d", got, want)
	}
}
