package kestrel

import (
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

func FuzzCommands(f *testing.F) {
	for _, seed := range []string{"set q/sync 1 2 1 noreply\r\na\r\nset q 0 0 0\r\n\r\n", "get q/t=5/close/open\n", "delete q 0\r\n", "flush_all\r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		line, _, _ := cutLine(sent)
		r, err := parse(string(line))
		namesQueue := slices.Contains([]string{"set", "get", "gets", "delete", "flush", "flush_expired"}, r.verb)
		if err == nil && (r.size < 0 || r.size > queue.MaxMessageBytes || r.wait < 0 || namesQueue && queue.CheckName(r.queue) != nil) {
			t.Errorf("accepted %+v", r)
		}
		batch, bytes := sets{queue: r.queue}, 0
		rest := batch.gather(sent)
		for i := range batch.messages {
			bytes += len(batch.messages[i].Body)
		}
		if bytes+len(rest) > len(sent) || batch.replies > len(batch.messages) {
			t.Errorf("gathered %+v", batch)
		}
	})
}
