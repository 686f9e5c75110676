package slow

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutGrowsOnlyAsFarAsTheSizeExplains(t *testing.T) {
	timeout := Timeout{Base: 3 * time.Second}
	for range 4 {
		timeout.Note(timeout.For(1<<20), context.DeadlineExceeded)
	}
	if timeout.For(1<<20) != 48*time.Second || timeout.For(100) != timeout.Base {
		t.Errorf("1 MiB has %v, and 100 bytes have %v", timeout.For(1<<20), timeout.For(100))
	}
	timeout.Note(time.Millisecond, nil)
	if timeout.For(1<<20) != timeout.Base {
		t.Errorf("after a quick write, 1 MiB has %v", timeout.For(1<<20))
	}
}

func TestAReadDeadlineIsForSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			for range 10 {
				time.Sleep(time.Second)
				_, _ = far.Write([]byte{1}) // the reader counts them
			}
		}()
		conn := &Conn{Conn: near}
		began := time.Now()
		err := conn.SetReadDeadline(began.Add(2 * time.Second))
		if err == nil {
			_, err = io.ReadAll(conn)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || conn.Received() != 10 || time.Since(began) != 12*time.Second {
			t.Errorf("got %d bytes in %v, and then %v", conn.Received(), time.Since(began), err)
		}
	})
}
