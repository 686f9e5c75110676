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
func (m *memory) fill(prefix string, at time.Duration) (added int) {
	payload := strings.Repeat("x", largeReplyBytes)
	for m.replies.MakeRoom(ClassOf(prefix, 0), int64(at)) {
		m.replies.Put(fmt.Sprint(prefix, m.keys), Reply{At: int64(at), Payload: payload})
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
		at     time.Duration
		want   int
	}{
		{"users' keys", user, 0, capacity},
		{"retry keys, beside those", retry, 0, capacity},
		{"retry keys, within ten minutes", retry, 10*time.Minute - 1, 0},
		{"retry keys, after ten minutes", retry, 10 * time.Minute, capacity},
		{"users' keys, within a day", user, 24*time.Hour - 1, 0},
	} {
		added := m.fill(step.prefix, step.at)
		if added != step.want || !m.knows(user+"0", step.at) {
			t.Errorf("%s: %d were added, want %d; the first key is known: %t", step.what, added, step.want, m.knows(user+"0", step.at))
		}
	}
	added := m.fill(user, 24*time.Hour)
	if added != capacity || m.knows(user+"0", 24*time.Hour) {
		t.Errorf("after a day, %d were added", added)
	}
}

func TestALentKeyIsNeverRefusedAndNeverForgottenEarly(t *testing.T) {
	const capacity = MaxReplyBytes / largeReplyBytes
	m := newMemory()
	payload := strings.Repeat("x", largeReplyBytes)
	for i := range 2 * capacity {
		if !m.replies.MakeRoom(LentKey, int64(i)) {
			t.Fatalf("key %d is refused", i)
		}
		m.replies.Put(fmt.Sprint("calls/", i), Reply{At: int64(i), Serial: 1, Outcome: frame.Outcome(i % 2), Payload: payload})
		m.replies.Shrink()
		m.store.Commit()
	}
	if used := m.replies.bytes[LentKey].Total(); used > MaxReplyBytes {
		t.Errorf("they take %d bytes", used)
	}
	for i, want := range map[int]frame.Outcome{0: frame.ReplyDropped, 1: frame.Failed, 2*capacity - 2: frame.Done} {
		reply, found := m.replies.Get(fmt.Sprint("calls/", i), 0)
		if !found || reply.Outcome != want || (reply.Payload == payload) != (want == frame.Done) {
			t.Errorf("key %d is found %t, with outcome %d and %d bytes", i, found, reply.Outcome, len(reply.Payload))
		}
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
	got := m.replies.bytes[LentKey].Total()
	want := sizeOf("calls/a", Reply{Payload: "short"})
	if got != want {
		t.Errorf("%d bytes are counted, want %d", got, want)
	}
}
